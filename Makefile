PYTHON_VERSION := $(shell cat .python-version)
VERSION_CHECK := -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(PYTHON_VERSION)")'
# The first interpreter of that version: on the PATH, or installed by uv or pyenv.
PYTHON ?= $(shell for python in python$(PYTHON_VERSION) python3 \
	"$$(uv python find --system $(PYTHON_VERSION) 2>/dev/null)" \
	"$${PYENV_ROOT:-$$HOME/.pyenv}"/versions/$(PYTHON_VERSION).*/bin/python; \
	do "$$python" $(VERSION_CHECK) 2>/dev/null && echo "$$python" && break; done)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint venv

demo: $(VENV)/.core
	$(BIN)/python bin/build_fst grammars/english.yaml -o english.model
	@echo "The lattice's three best forms for words that it never saw: lemma, form, tag, score"
	@$(BIN)/python bin/query_fst english.model grammars/english_queries.tsv --nbest 3
	@echo "Next, the reranking transformer. It needs torch, a large download the first time."
	@$(MAKE) --no-print-directory --silent $(VENV)/.rerank
	$(BIN)/python bin/build_fst grammars/english.yaml -o english.model --rerank
	@echo "Reranked by the transformer, with each form's origin, lattice score and network score"
	@$(BIN)/python bin/query_fst english.model grammars/english_queries.tsv --nbest 3 --origins

test: $(VENV)/.test
	$(BIN)/python -m pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

venv:
	@if [ ! -e $(BIN)/python ]; then \
		"$(PYTHON)" $(VERSION_CHECK) 2>/dev/null || { echo "Python $(PYTHON_VERSION) not found: run \
'uv python install $(PYTHON_VERSION)' or 'pyenv install $(PYTHON_VERSION)', or set PYTHON=PATH" >&2; exit 1; }; \
		"$(PYTHON)" -m venv $(VENV); \
	fi
	@$(BIN)/python $(VERSION_CHECK) || \
		{ echo "$(VENV) is not a Python $(PYTHON_VERSION) environment: delete it and run make again" >&2; exit 1; }

$(VENV)/.core: TARGET = .
$(VENV)/.rerank: TARGET = .[rerank]
$(VENV)/.test: TARGET = .[rerank,test]
$(VENV)/.core $(VENV)/.rerank $(VENV)/.test: setup.cfg constraints.txt | venv
	$(BIN)/pip install -q -c constraints.txt -e '$(TARGET)'
	@touch $@
