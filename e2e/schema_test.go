package e2e

import (
	"net/http"
	"testing"

	"sluice/internal/testserver"
)

func TestSchemaIsPrintedAndServed(t *testing.T) {
	t.Parallel()
	printed, _ := finish(t, command(t, "schema"), 0)
	contains(t, printed, "draft/2020-12", `"rate_limit"`, `"postgres"`)
	served := start(t, testserver.Options{}).as("", http.MethodGet, "/definitions.schema.json", "")
	equal(t, "schema", decode[any](t, string(served.Body)), decode[any](t, printed))
}
