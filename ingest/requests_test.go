package ingest

import (
	"strings"
	"testing"
	"time"

	"sluice/config"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

func TestARefusedRequestIsHeldAndTheOthersLand(t *testing.T) {
	ctx, d := t.Context(), &Dataset{Dataset: dataset.New(newTable(t))}
	if err := d.Conform(ctx, config.Dataset{Columns: []config.Column{{Name: "n", Type: "number"}}}); err != nil {
		t.Fatal(err)
	}
	padding := strings.Repeat(" ", worthPacking)
	bad := `{"n":"many","extra":1}` + padding
	var requests Requests
	for _, body := range []string{`{"n":1}`, bad, `[{"n":"2.5"},{"n":3}]` + padding} {
		r, release := Request{Body: []byte(body)}.Pack()
		requests.Add(r)
		release()
	}
	if requests.Size() > 250 {
		t.Errorf("the requests take %d bytes", requests.Size())
	}
	var m message
	m.Seq, m.Data = 1, requests.data
	if err := m.parse(); err != nil {
		t.Fatal(err)
	}
	if err := d.landRequests(ctx, dataset.Arrival{Stream: "s", Through: 1, Date: time.Now(), Definition: &config.Dataset{}}, []message{m}); err != nil {
		t.Fatal(err)
	}
	head := d.Head()
	rows := d.Merge(head.Files, table.Selection{Layout: head.Layout}, nil)
	defer rows.Close()
	var got []byte
	f := must(rows.Next(ctx))
	for i := range f.Len {
		got = append(f.Columns[0].AppendText(got, i), ' ')
	}
	if string(got) != "1 2.5 3 " || len(head.Columns) != 1 || head.LastBatch != 2 {
		t.Fatalf("got %s in %v and %d batches", got, head.Columns, head.LastBatch)
	}
	held := head.Batch(2).Held
	if held.Index != 1 || !strings.Contains(held.Reason, `"many"`) || string(must(d.Store().Get(ctx, d.Key(head.Batch(2).Original[0])))) != bad {
		t.Errorf("held %+v", held)
	}
}
