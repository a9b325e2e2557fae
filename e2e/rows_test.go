package e2e

import (
	"fmt"
	"strconv"
	"testing"
)

func TestPagingStaysOnOneVersion(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook+"\nviews: {kept: {from: orders, steps: [{filter: id > 0}]}}")
	for _, name := range []string{"orders", "kept"} {
		s.upload("orders", "a.csv", "id\n1\n2\n3\n")
		s.upload("orders", "b.csv", "id\n4\n5\n6\n7\n")
		s.wait()
		version := strconv.FormatInt(s.table(name).Version, 10)
		var ids []int
		for cursor := new(""); cursor != nil; {
			answer := s.get("/v1/tables/" + name + "/rows?limit=2&cursor=" + *cursor)
			equal(t, "version of a page", answer.Header.Get("Sluice-Version"), version)
			page := decode[struct {
				Rows []struct{ ID int }
				Next *string
			}](t, string(answer.Body))
			for _, r := range page.Rows {
				ids = append(ids, r.ID)
			}
			cursor = page.Next
			s.post("orders", fmt.Sprintf(`{"id":%d}`, 100+len(ids)))
			s.wait()
			if cursor == nil || len(ids) == 4 {
				for _, batch := range s.batches("orders") {
					s.change("orders", "delete", batch.ID)
				}
			}
		}
		equal(t, "rows of "+name, ids, []int{1, 2, 3, 4, 5, 6, 7})
	}
}

func TestOutputFormatsKeepValues(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	const rows = `{"n":9007199254740993,"note":"a, \"b\"\nc","day":"2026-03-04","at":"2026-03-04T05:06:07.000008Z","ok":true,"tags":[1,"x"]}
{"n":0.5,"note":"00725","day":null,"at":null,"ok":null,"tags":null}
`
	s.post("orders", rows)
	s.wantCSV("orders", "n,note,day,at,ok,tags",
		"9007199254740993,\"a, \"\"b\"\"\nc\",2026-03-04,2026-03-04T05:06:07.000008Z,true,\"[1,\"\"x\"\"]\"", "0.5,00725,,,,")
	equal(t, "ndjson", string(s.get("/v1/tables/orders/rows?format=ndjson").Body), rows)
	for format, contentType := range map[string]string{"csv": "text/csv", "ndjson": "application/x-ndjson", "json": "application/json"} {
		header := s.get("/v1/tables/orders/rows?format=" + format).Header
		contains(t, header.Get("Content-Type"), contentType)
		equal(t, "version", header.Get("Sluice-Version"), strconv.FormatInt(s.table("orders").Version, 10))
	}
}
