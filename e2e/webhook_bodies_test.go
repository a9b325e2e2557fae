package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sluice/internal/testserver"
	"sluice/internal/wire"
)

const (
	contentType = "Content-Type"
	asForm      = "application/x-www-form-urlencoded"
	asCSV       = "text/csv"
)

// ask makes a request with headers, given as names and values in turn.
func (s server) ask(method, target, body string, headers ...string) testserver.Answer {
	s.t.Helper()
	header := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		header.Add(headers[i], headers[i+1])
	}
	answer, err := s.Do(s.t.Context(), method, target, header, strings.NewReader(body))
	check(s.t, err)
	return answer
}

func (s server) offer(dataset, body string, headers ...string) testserver.Answer {
	s.t.Helper()
	return s.ask(http.MethodPost, s.hook(dataset), body, headers...)
}

// deliver returns the receipt of a request that must be accepted.
func (s server) deliver(dataset, body string, headers ...string) string {
	s.t.Helper()
	return receiptIn(s.t, s.offer(dataset, body, headers...))
}

func receiptIn(t *testing.T, answer testserver.Answer) string {
	t.Helper()
	equal(t, "status of "+string(answer.Body), answer.Status, http.StatusAccepted)
	return decode[struct{ Receipt string }](t, string(answer.Body)).Receipt
}

func (s server) fate(receipt string) wire.Receipt {
	s.t.Helper()
	s.wait()
	return s.receipt(receipt)
}

func (s server) wantNDJSON(name string, lines ...string) {
	s.t.Helper()
	s.wait()
	equal(s.t, name, strings.TrimSpace(string(s.get("/v1/tables/"+name+"/rows?format=ndjson").Body)), strings.Join(lines, "\n"))
}

// wantNothingPublished relies on each inbox message making a version.
func (s server) wantNothingPublished(name string, during func()) {
	s.t.Helper()
	s.wait()
	before := s.table(name).Version
	during()
	s.wait()
	equal(s.t, "version of "+name, s.table(name).Version, before)
}

func gzipOf(text string) string {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestFormsAndQueryStrings(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	receiptIn(t, s.ask(http.MethodGet, s.hook("orders")+"?qty=3&zip=00725&tag=a&tag=7&tag=007&note=x+%26+y", ""))
	s.deliver("orders", "zip=73301&qty=+4.50+&note=\n", contentType, asForm+"; charset=UTF-8")
	var body strings.Builder
	form := multipart.NewWriter(&body)
	check(t, form.WriteField("qty", "5"))
	check(t, form.WriteField("note", "a=b&c\nd"))
	check(t, form.Close())
	s.deliver("orders", body.String(), contentType, form.FormDataContentType())
	s.wantNDJSON("orders",
		`{"qty":3,"zip":"00725","tag":["a",7,"007"],"note":"x & y"}`,
		`{"qty":4.5,"zip":"73301","tag":null,"note":null}`,
		`{"qty":5,"zip":null,"tag":null,"note":"a=b&c\nd"}`)

	s.wantNothingPublished("orders", func() {
		wantProblem(t, s.offer("orders", body.String()[:body.Len()-70], contentType, form.FormDataContentType()), 400, "multipart")
		withFile := strings.Replace(body.String(), `name="note"`, `name="note"; filename="a.txt"`, 1)
		wantProblem(t, s.offer("orders", withFile, contentType, form.FormDataContentType()), 415, "file")
		wantProblem(t, s.offer("orders", "a=100%", contentType, asForm), 400, "%25")
		wantProblem(t, s.offer("orders", "a=%e9", contentType, asForm), 400, "UTF-8")
		wantProblem(t, s.offer("orders", "a,b\n1,2\n", contentType, asForm), 400, "text/csv")
	})
}

func TestJSONCalledAForm(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	s.deliver("orders", `{"a":"1+1=2&%"}`, contentType, asForm)
	s.deliver("orders", "payload="+url.QueryEscape(`{"a":"x y","b":{"c":1}}`), contentType, asForm)
	wantProblem(t, s.offer("orders", `{"a":"x=1"`, contentType, asForm), 400, "invalid JSON")
	s.wantCSV("orders", "a,b.c", "1+1=2&%,", "x y,1")
}

func TestLinkPreviewAddsNoRow(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	s.wantNothingPublished("orders", func() {
		equal(t, "GET", s.ask(http.MethodGet, s.hook("orders"), "").Status, 200)
		equal(t, "GET with ?", s.ask(http.MethodGet, s.hook("orders")+"?", "").Status, 200)
		equal(t, "HEAD", s.ask(http.MethodHead, s.hook("orders")+"?a=1", "").Status, 200)
		wantProblem(t, s.ask(http.MethodDelete, s.hook("orders")+"?a=1", ""), 405, "POST")
	})
}

func TestCSVByWebhookEqualsAnUpload(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {hooked: {webhook: {batch_window: 1h}}, loaded: {webhook: {}}}")
	s.post("hooked", `{"zip":"x"}`)
	s.post("loaded", `{"zip":"x"}`)
	for _, file := range []string{"\ufeffzip;day;price\n00725;25/06/2027;1.234,5\n", "price;day;zip\n2,5;05/07/2027;1\n"} {
		s.deliver("hooked", file, contentType, asCSV)
		s.upload("loaded", "a.csv", file)
	}
	s.post("hooked", `{"price":1}`)
	s.post("loaded", `{"price":1}`)
	for _, name := range []string{"hooked", "loaded"} {
		s.wantCSV(name, "zip,day,price", "x,,", "00725,2027-06-25,1234.5", "1,2027-07-05,2.5", ",,1")
	}
	equal(t, "columns", s.table("hooked").Columns, s.table("loaded").Columns)
	equal(t, "batches", len(s.batches("hooked")), 1)

	s.wantNothingPublished("hooked", func() {
		wantProblem(t, s.offer("hooked", "a,b\n1,2\n3,\"open\n", contentType, asCSV), 400, "line 3", "quote")
		wantProblem(t, s.offer("hooked", "", contentType, asCSV), 400, "empty")
	})
	large := s.fate(s.deliver("hooked", "a,b\n"+strings.Repeat("1,some words\n", 100_000)+"1,2,3\n", contentType, asCSV))
	contains(t, large.State+large.Reason, "held", "line 100002")
	equal(t, "rows", s.table("hooked").Rows, 4)
}

func TestGzipBodies(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	const encoding = "Content-Encoding"
	s.deliver("orders", gzipOf("{\"id\":1}\n{\"id\":2}"+strings.Repeat(" ", 1<<20)), encoding, "gzip")
	s.deliver("orders", gzipOf("id\n3\n"), encoding, "gzip", contentType, asCSV)
	s.deliver("orders", gzipOf(`{"id":4}`))
	whole := gzipOf(`{"id":5}`)
	wantProblem(t, s.offer("orders", whole[:len(whole)-4], encoding, "gzip"), 400, "gzip")
	wantProblem(t, s.offer("orders", gzipOf(`{"id":6}`+strings.Repeat(" ", 32<<20)), encoding, "gzip"), 413, "32 MiB")
	wantProblem(t, s.offer("orders", `{"id":7}`, encoding, "br"), 415, "gzip")
	s.wantCSV("orders", "id", "1", "2", "3", "4")
}

func TestOrigins(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets: {plain: {webhook: {}}, orders: {webhook: {origins: ["https://Shop.example/", "https://*.shop.example"]}}}`)
	const allowed = "Access-Control-Allow-Origin"
	for id, origin := range []string{"https://shop.example", "https://eu.shop.example"} {
		preflight := s.ask(http.MethodOptions, s.hook("orders"), "", "Origin", origin, "Access-Control-Request-Headers", "content-type")
		equal(t, "preflight", fmt.Sprint(preflight.Status, preflight.Header[allowed], preflight.Header["Access-Control-Allow-Headers"]), "204 ["+origin+"] [content-type]")
		equal(t, "on a receipt", s.offer("orders", fmt.Sprintf(`{"id":%d}`, id), "Origin", origin).Header.Get(allowed), origin)
		equal(t, "on an error", s.offer("orders", `{`, "Origin", origin).Header.Get(allowed), origin)
	}
	for _, origin := range []string{"https://myshop.example", "https://shop.example.test", "http://shop.example", "null"} {
		refused := s.offer("orders", `{"id":9}`, "Origin", origin)
		wantProblem(t, refused, 403, "origin")
		equal(t, "for another origin", refused.Header.Get(allowed), "")
	}
	s.deliver("orders", `{"id":2}`)
	s.wantCSV("orders", "id", "0", "1", "2")
	equal(t, "with no origins", s.ask(http.MethodOptions, s.hook("plain"), "", "Origin", "https://shop.example").Header.Get(allowed), "")
}

func TestRecordsFlattenAndHeaders(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets:
  items: {webhook: {records: data.items, flatten: 1, headers: [X-Topic]}}
  whole: {webhook: {flatten: 0}}
  topics: {webhook: {headers: [X-Topic]}}`)
	s.deliver("items", `{"items":[{"n":0}],"data":{"items":[{"n":1,"a":{"b":{"c": 2}}},{"n":2}],"more":true}}`, "x-topic", "paid")
	s.deliver("items", "{\"data\":{\"items\":{\"n\":3}}}\n{\"data\":{\"items\":[]}}")
	for _, body := range []string{`{"data":{}}`, `{"data":{"items":null}}`, `{"data":{"items":[{"n":9},7]}}`, `[]`} {
		equal(t, body, s.fate(s.deliver("items", body)).State, "held")
	}
	s.wantNDJSON("items", `{"n":1,"a.b":{"c":2},"X-Topic":"paid"}`, `{"n":2,"a.b":null,"X-Topic":"paid"}`, `{"n":3,"a.b":null,"X-Topic":null}`)

	s.deliver("whole", `{"a":{"b":1}}`)
	s.wantNDJSON("whole", `{"a":{"b":1}}`)

	s.deliver("topics", `{"X-Topic":"json"}`, "X-Topic", "one")
	s.deliver("topics", "X-Topic=form", "X-Topic", "two", contentType, asForm)
	s.deliver("topics", "X-Topic\ncsv\nmore\n", "X-Topic", "three", contentType, asCSV)
	s.wantCSV("topics", "X-Topic,X-Topic_2", "one,json", "two,form", "three,csv", "three,more")
}

func TestSettingsAtAcceptanceDecide(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {orders: {webhook: {records: a}}}")
	hook, want := s.hook("orders"), []string{"n"}
	for range 60 { // more than land at once, so that the last are still waiting at the edit
		receiptIn(t, s.ask(http.MethodPost, hook, `{"a":{"n":1},"b":{"n":2}}`))
		want = append(want, "1")
	}
	s.apply("datasets: {orders: {webhook: {records: b}}}")
	s.deliver("orders", `{"a":{"n":1},"b":{"n":2}}`)
	s.wantCSV("orders", append(want, "2")...)
}

// CSV requests that change nothing about the dataset share commits. The others still take their turns.
func TestManyCSVRequestsEqualTheirUploads(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {hooked: {webhook: {batch_window: 1h}}, loaded: {}}")
	var files []string
	for i := range 200 {
		files = append(files, fmt.Sprintf("id,day,price\n%d,05/07/2027,%d\n", i, i%3))
	}
	files[0] = "id,day,price\n0,25/06/2027,1\n"
	files[60], files[61] = "price,id\n,60\n", "id,day,price\n61,,\n\nid,day,price\n61,,2\n"
	files[90], files[130], files[170] = "id,day,price\n90,,0.25\n", "id,day,price\n130,,007\n", "id,day,price\n170,06/25/2027,1\n"
	for _, file := range files {
		s.deliver("hooked", file, contentType, asCSV)
	}
	for _, file := range files {
		s.upload("loaded", "a.csv", file)
	}
	s.wait()
	equal(t, "rows", encode(t, s.rows("hooked")), encode(t, s.rows("loaded")))
	equal(t, "columns", s.table("hooked").Columns, s.table("loaded").Columns)
	if version := s.table("hooked").Version; version > 150 {
		t.Errorf("200 requests took %d commits", version)
	}
	waiting, err := s.Metric(t.Context(), "sluice_backlog_messages")
	check(t, err)
	equal(t, "messages that have yet to land", waiting, 0)
}
