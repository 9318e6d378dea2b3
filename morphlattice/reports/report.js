// Show the rules that hold every word of the search. `?q=WORDS` in the address starts with one.
const fold = (text) => text.normalize("NFC").toLowerCase().replaceAll("->", "→");
const search = document.getElementById("search");
const rows = Array.from(document.getElementById("listing").rows, (row) => [row, fold(row.textContent)]);

function filter() {
  const words = fold(search.value).split(/\s+/);
  let shown = 0;
  for (const [row, text] of rows) {
    row.hidden = !words.every((word) => text.includes(word));
    shown += !row.hidden;
  }
  document.getElementById("found").textContent = `${shown} of ${rows.length} rules`;
}

search.addEventListener("input", filter);
search.value = new URLSearchParams(location.search).get("q") ?? search.value;
search.dispatchEvent(new Event("input"));
