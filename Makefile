export CGO_ENABLED := 0
# With the same flags, the program, the tests and the linter share one build cache.
export GOFLAGS := $(sort $(shell go env GOFLAGS 2>/dev/null) -trimpath)

GOLANGCI_VERSION := v2.15.0
GOLANGCI := .tools/$(GOLANGCI_VERSION)/golangci-lint
VENV := .tools/venv

# The last tag such as v1.2.0, and how far this commit is past it. Without a tag, the commit's time and name.
VERSION ?= $(or $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' 2>/dev/null | sed -E 's/-([0-9]+)-g/+\1.g/')),\
  $(shell TZ=UTC git log -1 --date=format-local:%Y%m%d%H%M%S --format=0.0.0+%cd.g%h 2>/dev/null),0.0.0)
PROGRAM := bin/millrace
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
PREFIX := /usr/local
ZSH_COMPLETIONS := site-functions

CANVAS := web/built/app/index.html
NODE_MODULES := web/node_modules/.package-lock.json
PROVIDER := web/e2e/provider/node_modules/.package-lock.json

.PHONY: program install uninstall dist packaging-tools lint-deploy test-packages
.PHONY: test-site-to-site keep-folder canvas-types test-browser bench-canvas screenshot
.PHONY: build run demo test test-clients test-servers test-integration test-cluster test-large soak cases lint lint-python bench docs clean

build: $(CANVAS)
	$(MAKE) --no-print-directory program

# The program with whatever canvas has been built, so it needs no Node. It takes GOOS and GOARCH.
# Linux caches a file that the linker wrote in huge pieces, which add 20 MB or more to the resident size. A copy is cached as an installed one is.
program:
	go build -ldflags "-s -w -X millrace/internal/release.version=$(VERSION)" -o $(PROGRAM) ./cmd/millrace
	cp $(PROGRAM) $(PROGRAM).new && mv $(PROGRAM).new $(PROGRAM)

# So that "sudo make install" after "make build" needs no Go.
bin/millrace: $(CANVAS) go.mod $(shell find . -name node_modules -prune -o -name '*.go' -print) $(wildcard components/python/runtime/*/*.py)
	$(MAKE) --no-print-directory program PROGRAM=$@

SHARE = $(DESTDIR)$(PREFIX)/share
INSTALLED = "$(DESTDIR)$(PREFIX)/bin/millrace" "$(SHARE)/man/man1/millrace.1" "$(SHARE)/bash-completion/completions/millrace" \
  "$(SHARE)/zsh/$(ZSH_COMPLETIONS)/_millrace" "$(SHARE)/fish/vendor_completions.d/millrace.fish"

install: bin/millrace
	umask 022; set -- $(INSTALLED); for file; do mkdir -p "$$(dirname "$$file")"; done; \
	install -m 0755 "$(PROGRAM)" "$$1" && install -m 0644 deploy/millrace.1 "$$2" && \
	bin/millrace completion bash >"$$3" && bin/millrace completion zsh >"$$4" && bin/millrace completion fish >"$$5"

uninstall:
	rm -f $(INSTALLED)

# Archives and Debian packages in dist/. For fewer: make dist PLATFORMS="linux/amd64 darwin/arm64"
dist: build
	tools/dist $(VERSION) $(PLATFORMS)

packaging-tools:
	tools/install-packaging-tools

lint-deploy: build packaging-tools $(VENV)/installed
	$(VENV)/bin/pytest -q tests/packages/test_deploy_files.py

# This machine's archive and .deb, and a build from a clone, each run an example. It needs Debian or Ubuntu.
test-packages: packaging-tools $(VENV)/installed
	$(MAKE) --no-print-directory dist PLATFORMS=linux/$$(go env GOHOSTARCH)
	$(VENV)/bin/pytest -q tests/packages/test_packages.py

$(NODE_MODULES): web/package-lock.json
	cd web && npm ci

$(PROVIDER): web/e2e/provider/package-lock.json
	cd web/e2e/provider && npm ci

$(CANVAS): $(NODE_MODULES) web/index.html web/vite.config.ts $(shell find web/src -type f ! -name schema.d.ts)
	cd web && npx vite build --logLevel warn

# The API's types, for the type checker and editors. The build needs none.
canvas-types: $(NODE_MODULES)
	go run ./internal/api/openapi | (cd web && npx openapi-typescript --empty-objects-unknown --output src/api/schema.d.ts)

# Flags go in ARGS: make run ARGS="--listen https://0.0.0.0:8443"
run: build
	bin/millrace serve $(ARGS)

# GetFile deletes what it takes, so the demo works on a copy.
demo: build
	@set -e; work=$$(mktemp -d); trap 'rm -rf "$$work"' EXIT; \
	cp -R examples/csv-to-json/in "$$work/in"; \
	printf '\n== In: orders.csv\n'; cat "$$work/in/orders.csv"; \
	printf '\n== millrace run examples/csv-to-json/flow.json --until-idle\n'; \
	bin/millrace run examples/csv-to-json/flow.json -p in="$$work/in" -p out="$$work/out" --data "$$work/data" --until-idle; \
	printf '\n== Out: orders.json\n'; cat "$$work/out/orders.json"; echo

test: $(CANVAS)
	go test -vet=off ./...
	cd web && npx vitest run

# The canvas in a real browser. It needs Chromium or Chrome on the PATH, or its path in CHROMIUM, and nginx.
test-browser: build $(PROVIDER)
	cd web && npx playwright test

screenshot: build
	cd web && npx playwright test --config e2e/screenshot.config.ts

bench-canvas: build
	cd web && npx playwright test --config e2e/bench.config.ts

# nipyapi, Schemathesis, fastavro, pyarrow and tools/ against the real binary. It needs Python 3.11 or later.
test-clients: build $(VENV)/installed
	$(VENV)/bin/pytest -q

test-servers:
	tools/install-test-servers

# The packages whose tests can use real servers, which they start on loopback.
test-integration: test-servers $(CANVAS)
	MILLRACE_TEST_SERVERS=1 go test -vet=off -count=1 -timeout 25m \
	  $$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/millrace\/internal\/testservers/ { print $$1 }')

# Mixed flows under edits, stops and kills, for 20 minutes unless MINUTES says otherwise. It needs Linux and Python 3.11 or later.
soak: build
	tools/soak.py --minutes $(or $(MINUTES),20)

# Site-to-site with a real NiFi, which is installed in NIFI_DIR. It needs Maven and Java 21 or later.
test-site-to-site: build
	tools/site_to_site.py $(or $(NIFI_DIR),.tools/nifi)

# Three nodes in network namespaces, through kills, a wiped disk, a pause, a partition and restarts. SEED repeats a run's faults.
# It needs Linux with iproute2, and either root or user namespaces.
test-cluster:
	MILLRACE_TEST_CLUSTER=1 SEED=$(SEED) go test ./tests/faults -count=1 -timeout 30m -run InNamespaces -v -exec 'unshare --map-root-user --net --mount'

# A 5 GB zip and a 2 GB CSV through the real binary. It needs about 25 GB of disk.
test-large:
	MILLRACE_TEST_LARGE=1 go test ./tests -count=1 -timeout 30m -run TestLarge -v

# Saves a data folder of this build, which every later one must open: make keep-folder NAME=2-cluster
keep-folder:
	go test ./tests -count=1 -run TestEachFormatVersionHasAKeptFolder -keep $(or $(NAME),$(error Give it a NAME))

# Says how many of the recorded cases wait for types that do not exist yet.
cases:
	@go test ./tests -run '^TestCases$$' -v | grep -E 'cases: |^(ok|FAIL)'

lint: $(GOLANGCI) canvas-types
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}' ./...)); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go run ./tools/typecheck darwin windows
	$(GOLANGCI) run
	cd web && npx tsc && npx biome ci --error-on-warnings

lint-python: $(VENV)/installed
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy

$(VENV)/installed: tests/clients/requirements.txt
	python3 -m venv --clear $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check -r $<
	touch $@

$(GOLANGCI):
	GOBIN="$(CURDIR)/$(dir $@)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

bench:
	go test ./... -run '^$$' -bench .

docs:
	go test ./components/all -count=1 -run TestPagesAreCurrent -update

clean:
	rm -rf bin dist .tools web/built/app web/node_modules
