package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/internal/wire"
)

func TestBodyLargerThanOneMessage(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	var body strings.Builder
	want, note := []string{"id,note", "0,before"}, strings.Repeat("x", 6000)
	for id := 1; id <= 1000; id++ { // the embedded JetStream takes 4 MiB
		fmt.Fprintf(&body, "{\"id\":%d,\"note\":%q}\n", id, note)
		want = append(want, fmt.Sprint(id, ",", note))
	}
	s.post("orders", `{"id":0,"note":"before"}`)
	receipt := s.post("orders", body.String())
	s.post("orders", `{"id":1001,"note":"after"}`)
	s.Kill()
	check(t, s.Restart())
	s.wantCSV("orders", append(want, "1001,after")...)
	equal(t, "receipt", s.receipt(receipt).State, "landed")
}

func TestBadRequestIsHeldAndOthersLand(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {}, columns: [{name: id, type: number}]}}")
	var wide []string
	for i := range 5000 {
		wide = append(wide, fmt.Sprintf(`"c%d":1`, i))
	}
	bodies := []string{`{"id":1}`, `{"id":2}`, `[{"id":8},{"id":"many"}]`, `{"id":3}`, "{" + strings.Join(wide, ",") + "}", `{"id":4}`}
	reasons := map[int]string{2: "many", 4: "columns"}
	var receipts []string
	for _, body := range bodies {
		receipts = append(receipts, s.post("orders", body))
	}
	s.wantCSV("orders", "id", "1", "2", "3", "4")
	states := map[int64]string{}
	for _, batch := range s.batches("orders") {
		states[batch.ID] = batch.State
	}
	for i, id := range receipts {
		receipt := s.receipt(id)
		if reasons[i] == "" {
			equal(t, "a good request", receipt.State+" "+states[receipt.Batch], "landed active")
			continue
		}
		equal(t, "a bad request", receipt.State+" "+states[receipt.Batch], "held pending")
		contains(t, receipt.Reason, reasons[i])
		equal(t, "held body", string(s.get(fmt.Sprintf("/v1/datasets/orders/batches/%d/original", receipt.Batch)).Body), bodies[i])
	}
}

func TestReceiptNamesBatchAndVersion(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	s.upload("orders", "a.csv", "id\n1\n")
	receipt := s.post("orders", `{"id":2}`)
	s.wait()
	want := wire.Receipt{State: "landed", Batch: 2, Version: s.table("orders").Version}
	s.upload("orders", "b.csv", "id\n3\n")
	check(t, s.Restart())
	equal(t, "receipt", s.receipt(receipt), want)
	other := serve(t, ordersByHook)
	wantProblem(t, other.do(http.MethodGet, "/v1/receipts/"+receipt, ""), http.StatusNotFound, "receipt")
}

func TestBatchWindow(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {long: {webhook: {batch_window: 1h}}, short: {webhook: {batch_window: 20ms}}}")
	for name, want := range map[string][]int64{"long": {3}, "short": {1, 1, 1}} {
		for id := range int64(3) {
			s.post(name, fmt.Sprintf(`{"id":%d}`, id))
			s.wait()
			equal(t, "rows while the batch is open", s.table(name).Rows, id+1)
			time.Sleep(20 * time.Millisecond) // lets the short window pass
		}
		var sizes []int64
		for _, batch := range s.batches(name) {
			sizes = append(sizes, batch.RowCount)
		}
		equal(t, "batches of "+name, sizes, want)
	}
}

func TestReplaceByWebhook(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {prices: {update: replace, webhook: {}}}")
	for i := range 10 {
		s.post("prices", fmt.Sprintf(`[{"id":%d},{"id":%d}]`, i, i+100))
	}
	s.wantCSV("prices", "id", "9", "109")
	equal(t, "batches", len(s.batches("prices")), 1)
	s.post("prices", `[]`)
	s.wantCSV("prices", "id")
}

func TestUpdateChangeAppliesFromTheNextArrival(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	for id := range 3 {
		s.post("orders", fmt.Sprintf(`{"id":%d}`, id))
	}
	// Requests that were accepted under add, landed or not, are not replaced by one another.
	s.apply("datasets: {orders: {update: replace, webhook: {}}}")
	s.wantCSV("orders", "id", "0", "1", "2")
	s.post("orders", `{"id":3}`)
	s.post("orders", `{"id":4}`)
	s.apply(ordersByHook)
	s.post("orders", `{"id":5}`)
	s.wantCSV("orders", "id", "4", "5")
}

func TestDeclaredColumns(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets: {orders: {webhook: {}, columns: [{name: price, type: number}, {name: zip, type: text}, {name: at, type: timestamp}]}}`)
	declared := []wire.Column{{Name: "price", Type: "number"}, {Name: "zip", Type: "text"}, {Name: "at", Type: "timestamp"}}
	equal(t, "columns before any row", s.table("orders").Columns, declared)
	s.post("orders", `{"more":true,"ZIP":73301,"price":"19.99","at":1772600000}`)
	s.upload("orders", "a.csv", "zip,price,at\n1.50,5,2026-03-04\n")
	s.wantCSV("orders", "price,zip,at,more", "19.99,73301,2026-03-04T04:53:20Z,true", "5,1.50,2026-03-04T00:00:00Z,")
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/orders/batches?name=b.csv", "price\n1\nfree\n"), 422, "price", "free")
	equal(t, "columns", s.table("orders").Columns, append(declared, wire.Column{Name: "more", Type: "boolean"}))
}
