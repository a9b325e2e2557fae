package dataset

import (
	"slices"
	"testing"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/store/storetest"
	"sluice/internal/table"
)

func TestNameFormats(t *testing.T) {
	for name, want := range map[string][3]string{
		"Purchase Date":     {"purchase_date", "purchaseDate", "Purchase Date"},
		"HTTPServer2Port":   {"http_server2_port", "httpServer2Port", "Http Server2 Port"},
		"user.orderIDs (€)": {"user_order_ids", "userOrderIds", "User Order Ids"},
		"ДатаЗаказа":        {"дата_заказа", "датаЗаказа", "Дата Заказа"},
		"कुल राशि":          {"कुल_राशि", "कुलराशि", "कुल राशि"},
	} {
		for i, format := range []string{"snake_case", "camelCase", "Title Case"} {
			if got := nameFormats[format](wordsOf(name)); got != want[i] {
				t.Errorf("%s in %s is %q, not %q", name, format, got, want[i])
			}
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMergeInPassesOfFilesStagedBeforeARename(t *testing.T) {
	defer func(keys int64) { passKeys = keys }(passKeys)
	passKeys = 50
	ctx := t.Context()
	d := New(must(table.NewTables(&storetest.Memory{}, table.Keep{}).Get(ctx, "d")))
	definition := config.Dataset{Update: config.UpdateMerge, PrimaryKey: []config.Text{{Value: "id"}}}
	columns := column.Schema{{Name: "id", Type: column.Of(column.Integer)}}
	var want []int64
	for seq, stride := range []int64{1, 3} {
		var keys []int64
		for key := int64(0); key < 1000; key += stride {
			keys = append(keys, key)
		}
		want = append(slices.DeleteFunc(want, func(key int64) bool { return key%stride == 0 }), keys...)
		rows := column.Frame{Len: len(keys), Columns: []*column.Vector{column.FromInts(columns[0].Type, keys)}}
		staged := &Staged{Columns: columns, Files: must(d.WriteRows(ctx, table.Layout{Columns: columns}, rows))}
		if seq == 1 {
			definition.Columns = []config.Column{{Name: "key", Aliases: []string{"id"}}}
		}
		must(0, d.Conform(ctx, definition))
		must(0, d.Land(ctx, Arrival{After: uint64(seq), Through: uint64(seq + 1), Rows: staged, Definition: &definition}))
	}
	head := d.Head()
	var got []int64
	must(0, d.Merge(head.Files, table.Selection{Layout: head.Layout}, nil).Each(ctx, func(f column.Frame) error {
		got = append(got, f.Columns[0].Ints...)
		return nil
	}))
	if !slices.Equal(got, want) || !slices.Equal(head.Columns.Names(), []string{"key"}) {
		t.Errorf("got %v under %v, want %v", got, head.Columns, want)
	}
	for _, f := range head.AllFiles() {
		if len(f.IDs) != 1 {
			t.Errorf("the log lists %d ranges for a file", len(f.IDs))
		}
	}
}
