package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/internal/testserver"
)

func TestMalformedInputLandsNothing(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	s.upload("orders", "good.csv", "id,note\n1,a\n")
	before, batches := s.table("orders"), s.batches("orders")
	const upload = "/v1/datasets/orders/batches?name="
	hook := s.hook("orders")
	for _, c := range []struct {
		target, body string
		status       int
		details      []string
	}{
		{hook, "{\"id\":2}\n{\"id\" 3}\n", 400, []string{"line 2", "colon"}},
		{hook, "[\n{\"id\":2},\n7]", 400, []string{"line 3", "object"}},
		{hook, `{"id":"2`, 400, []string{"line 1", "quote"}},
		{hook, "", 400, []string{"line 1", "the text ends"}},
		{upload + "a.csv", "id,note\n2,b\n3,\"open\n4,d\n", 422, []string{"line 3", "quote"}},
		{upload + "a.csv", "id,note\n2,b\n3,c,extra\n", 422, []string{"line 3", "fields"}},
		{upload + "a.csv", "id,note\n2,caf\xe9\n", 422, []string{"line 2", "UTF-8"}},
		{upload + "a.csv", "id,fresh\n" + strings.Repeat("2,some words\n", 700_000) + "3,c,extra\n", 422, []string{"line 700002", "fields"}},
		{upload + "a.csv", "", 422, []string{"empty"}},
		{upload + "a.ndjson", "{\"id\":2}\n{\"id\":}\n", 422, []string{"line 2", "value"}},
		{upload + "a.json", "[{\"id\":2},\n{\"id\":3}", 422, []string{"line 2", "]"}},
	} {
		wantProblem(t, s.do(http.MethodPost, c.target, c.body), c.status, c.details...)
	}
	s.wantCSV("orders", "id,note", "1,a")
	equal(t, "the table", s.table("orders"), before)
	equal(t, "the batches", s.batches("orders"), batches)
}

func TestOversizedBodyIsRefusedUnread(t *testing.T) {
	t.Parallel()
	s := serve(t, ordersByHook)
	before, host := s.table("orders"), strings.TrimPrefix(s.URL, "http://")
	for path, limit := range map[string]int64{
		strings.TrimPrefix(s.hook("orders"), s.URL): 32 << 20,
		"/v1/datasets/orders/batches?name=big.csv":  64 << 30,
	} {
		conn, err := net.Dial("tcp", host)
		check(t, err)
		defer conn.Close()
		check(t, conn.SetDeadline(time.Now().Add(patience)))
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", path, host, s.Token, limit+1)
		check(t, err)
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		check(t, err)
		body, err := io.ReadAll(response.Body)
		check(t, err)
		check(t, response.Body.Close())
		answer := testserver.Answer{Status: response.StatusCode, Header: response.Header, Body: body}
		wantProblem(t, answer, http.StatusRequestEntityTooLarge, fmt.Sprintf("%d MiB", limit>>20))
	}
	s.wait()
	equal(t, "the table", s.table("orders"), before)
}
