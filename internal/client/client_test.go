package client

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"

	"sluice/internal/wire"
)

func serve(t *testing.T, handler http.HandlerFunc) (*Client, *httptest.Server) {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/", "s3cret")
	if err != nil {
		t.Fatal(err)
	}
	return c, server
}

func reply(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func TestErrorsSayWhatToDo(t *testing.T) {
	c, server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.RequestURI {
		case "/v1/tables/a%2Fb%3F":
			reply(w, http.StatusNotFound, `{"detail":"no such table"}`)
		case "/v1/tables/locked":
			reply(w, http.StatusUnauthorized, `{"detail":"bad token"}`)
		default:
			reply(w, http.StatusBadGateway, "<html>")
		}
	})
	check := func(table, want string) {
		t.Helper()
		_, err := c.Table(t.Context(), table)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "s3cret") {
			t.Errorf("got %q, want %q and no token", got, want)
		}
	}
	check("a/b?", "no such table")
	check("locked", "refused the token; set SLUICE_TOKEN")
	check("other", "answered 502 Bad Gateway; check that SLUICE_URL")
	server.Close()
	c.http.CloseIdleConnections()
	check("other", "start one with `sluice serve`")
}

func TestRowsFollowsPagesUpToTheLimit(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		reply(w, http.StatusOK, map[string]string{
			"format=json&limit=2":          `{"rows":[{"n":12345678901234567890.10}],"next":"a"}`,
			"cursor=a&format=json&limit=1": `{"rows":[{"n":2}],"next":"b"}`,
		}[r.URL.RawQuery])
	})
	got, err := c.Rows(t.Context(), "t", RowOptions{Limit: 2})
	if err != nil {
		t.Fatal(err)
	}
	if rows := fmt.Sprintf("%s", got.Rows); rows != "[map[n:12345678901234567890.10] map[n:2]]" || *got.Next != "b" {
		t.Errorf("got %s, next %s", rows, *got.Next)
	}
}

func TestRefusedBigUploadIsNotRead(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusNotFound, `{"detail":"no such dataset"}`)
	})
	_, err := c.Upload(t.Context(), "d", File{Name: "a.csv", Body: iotest.ErrReader(errors.New("the file was read")), Size: bigUpload})
	if fmt.Sprint(err) != "no such dataset" {
		t.Errorf("got %v", err)
	}
}

func TestFollowResumesAfterTheLastWholeEvent(t *testing.T) {
	var calls atomic.Int32
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch calls.Add(1) {
		case 1:
			reply(w, http.StatusOK, ": hello\n\nid: t:1\r\nevent: updated\r\ndata: a\r\ndata:b\r\n\r\nid: t:2\ndata: cut off\n")
		case 2:
			reply(w, http.StatusServiceUnavailable, "")
		case 3:
			reply(w, http.StatusOK, "id: t:2\nevent: updated\ndata: after "+r.Header.Get("Last-Event-ID")+"\n\n")
		default:
			reply(w, http.StatusNotFound, `{"detail":"no such table"}`)
		}
	})
	var got []string
	err := c.Follow(t.Context(), Tail{
		Table:   "t",
		OnEvent: func(e Event) error { got = append(got, e.Type+" "+string(e.Data)); return nil },
		OnLoss:  func(error) { got = append(got, "lost") },
	})
	if want := []string{"updated a\nb", "lost", "updated after t:1", "lost"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != http.StatusNotFound {
		t.Errorf("ended with %v", err)
	}
}

func TestFollowResumesBeforeItsFirstEvent(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if id := r.Header.Get("Last-Event-ID"); id != "" {
			reply(w, http.StatusNotFound, `{"detail":"`+id+`"}`)
			return
		}
		w.Header().Set("Sluice-Version", "7")
	})
	if err := c.Follow(t.Context(), Tail{Table: "t"}); fmt.Sprint(err) != "t:7:batch" {
		t.Errorf("resumed after %v", err)
	}
}

func TestFollowEndsIfItNeverConnected(t *testing.T) {
	c, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusServiceUnavailable, `{"detail":"starting"}`)
	})
	if err := c.Follow(t.Context(), Tail{}); fmt.Sprint(err) != "starting" {
		t.Errorf("ended with %v", err)
	}
}
