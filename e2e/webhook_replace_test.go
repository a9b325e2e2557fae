package e2e

import (
	"net/http"
	"testing"
)

func TestAStrayGetReplacesNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {prices: {update: replace, webhook: {}}, clicks: {webhook: {}}}")
	get := func(name, query string, status int) {
		t.Helper()
		equal(t, query, s.ask(http.MethodGet, s.hook(name)+query, "").Status, status)
	}
	get("prices", "?utm_source=chat", http.StatusOK)
	get("prices", "?id=0&price=1", http.StatusAccepted)
	s.post("prices", `[{"id":1,"price":2},{"id":3,"price":4}]`)
	get("prices", "?utm_source=chat&fbclid=1", http.StatusOK)
	get("prices", "?ref=mail", http.StatusBadRequest)
	get("prices", "?id=5", http.StatusBadRequest)
	s.wantCSV("prices", "id,price", "1,2", "3,4")
	get("prices", "?ID=5&price=6", http.StatusAccepted)
	s.wantCSV("prices", "id,price", "5,6")
	get("clicks", "?utm_source=chat", http.StatusAccepted)
	s.wantCSV("clicks", "utm_source", "chat")
}
