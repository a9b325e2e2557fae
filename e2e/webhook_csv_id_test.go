package e2e

import "testing"

func TestACSVRequestIsKnownByItsIDColumn(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {id: event}}}")
	for _, body := range []string{"event,n\na,1\nb,2\n", "event,n\na,1\nb,2\n", "event,n\nc,3\n"} {
		s.deliver("orders", body, contentType, asCSV)
	}
	s.wantCSV("orders", "event,n", "a,1", "b,2", "c,3")
}
