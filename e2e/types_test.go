package e2e

import (
	"strings"
	"testing"

	"sluice/internal/wire"
)

func TestTypesAcrossBatches(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {zips: {}, tips: {}, clash: {}, moved: {}}")
	both := func(dataset, first, second string) {
		s.upload(dataset, "1.csv", first)
		s.upload(dataset, "2.csv", second)
	}
	both("zips", "zip\n73301\n", "zip\n00725\n")
	s.wantCSV("zips", "zip", "73301", "00725")
	equal(t, "zips", s.table("zips").Columns, []wire.Column{{Name: "zip", Type: "text"}})

	both("tips", "id,tip\n1,\n", "id,tip\n2,4.5\n")
	s.wantCSV("tips", "id,tip", "1,", "2,4.5")
	equal(t, "tip", s.table("tips").Columns[1].Type, "number")

	both("clash", "sku,SKU,sku_2,\na,b,c,d\n", "sku,SKU,sku_2,\ne,f,g,h\n")
	s.wantCSV("clash", "sku,SKU_3,sku_2,column_4", "a,b,c,d", "e,f,g,h")

	both("moved", "qty,price\n1,2.5\n", "price,qty,tax\n3.5,4,5\n")
	s.wantCSV("moved", "qty,price,tax", "1,2.5,", "4,3.5,5")
}

func TestLateDecimalAndColumn(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {d: {}}
views: {v: {from: d, steps: [{aggregate: {columns: {rows: count(*), q: sum(q), memo: max(memo)}}}]}}`)
	s.upload("d", "d.ndjson", strings.Repeat(`{"q":3}`+"\n", 200_000)+`{"q":3.75,"memo":"x"}`)
	s.wantCSV("v", "rows,q,memo", "200001,600003.75,x")
}

func TestKeysKeepEveryDigit(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets: {l: {}, r: {}}
views: {v: {from: l, steps: [{join: {with: r, keys: [k]}}]}}`)
	s.upload("l", "l.csv", "k\n9007199254740993\n9007199254740992\n")
	s.upload("r", "r.csv", "k,name\n9007199254740993,odd\n0.5,half\n")
	s.wantCSV("v", "k,name", "9007199254740993,odd", "9007199254740992,")
}
