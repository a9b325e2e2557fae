package httpfile_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"sluice/connectors/connectortest"
)

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.URL
}

func TestContract(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	connectortest.Files(t, connectortest.FileFixture{OneFile: true, Whole: true, NewFolder: func(s *connectortest.Server) connectortest.Folder {
		dir, sent := s.T.TempDir(), new(atomic.Int64)
		url := serve(s.T, func(w http.ResponseWriter, r *http.Request) {
			if _, password, _ := r.BasicAuth(); password != "right-one" {
				http.Error(w, password+" is wrong", http.StatusUnauthorized)
				return
			}
			http.FileServer(http.Dir(dir)).ServeHTTP(counted{w, sent}, r)
		})
		connection := func(url, password string) string {
			return fmt.Sprintf("{type: http, url: %q, username: u, password: %s}", url, password)
		}
		folder := connectortest.OnDisk(s.T, dir)
		folder.Connection, folder.Sent = connection(url, "right-one"), sent.Load
		folder.Failing = []string{connection(url, connectortest.Secret), connection(closed.URL, connectortest.Secret)}
		return folder
	}})
}

type counted struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (c counted) Write(p []byte) (int, error) {
	c.sent.Add(int64(len(p)))
	return c.ResponseWriter.Write(p)
}

func start(t *testing.T, url string) *connectortest.Server {
	s := connectortest.Start(t)
	s.Define("{connections: {c: {type: http, url: %q}}, datasets: {d: {source: {connection: c}}}}", url)
	return s
}

func TestOnlyChangedContentLands(t *testing.T) {
	for server, downloads := range map[string]int32{"etag": 2, "bare": 4, "no-head": 4} {
		t.Run(server, func(t *testing.T) {
			var edition, gets atomic.Int32
			s := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if server != "bare" {
					w.Header().Set("ETag", fmt.Sprintf(`"%d"`, edition.Load()))
				}
				if r.Method == http.MethodGet {
					gets.Add(1)
				} else if server == "no-head" {
					w.WriteHeader(http.StatusMethodNotAllowed)
				}
				fmt.Fprintf(w, "n\n%d\n", edition.Load())
			})+"/feed")
			for range 2 {
				n := fmt.Sprint(edition.Add(1))
				if first, again := s.Pull("d"), s.Pull("d"); len(first) != 1 || len(again) != 0 || string(s.All("d")[0]["n"]) != n {
					t.Fatalf("edition %s made the batches %v, then %v", n, first, again)
				}
			}
			if gets.Load() != downloads {
				t.Errorf("%d downloads, want %d", gets.Load(), downloads)
			}
		})
	}
}

func TestCutShort(t *testing.T) {
	for name, rest := range map[string]string{
		"with a length": "Content-Length: 8\r\n\r\nn\n1\n", "in chunks": "Transfer-Encoding: chunked\r\n\r\n4\r\nn\n1\n\r\n", "with neither": "\r\nn\n1\n",
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodHead {
					w.Header().Set("ETag", `"1"`)
					w.Header().Set("Content-Length", "8")
					return
				}
				conn, _, _ := w.(http.Hijacker).Hijack()
				defer conn.Close()
				fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nETag: \"1\"\r\n"+rest)
			}))
			if cause := s.PullFails("d"); !strings.Contains(cause, "cut short") {
				t.Errorf("the cause is %q", cause)
			}
		})
	}
}

func TestNameHoldsNoSecret(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "n\n1\n") })
	t.Setenv("SLUICE_SECRET_PART", connectortest.Secret)
	t.Setenv("SLUICE_SECRET_WHOLE", url+"/"+connectortest.Secret+".csv")
	for address, name := range map[string]string{
		url + "/prices.csv?token=" + connectortest.Secret: "prices.csv", url + "/${secret:part}.csv": "download.csv", "${secret:whole}": "download.csv",
	} {
		if batches := start(t, address).Pull("d"); batches[0].Name != name {
			t.Errorf("%s gives the name %q", address, batches[0].Name)
		}
	}
}

func TestPathsThatAreRefused(t *testing.T) {
	s := start(t, serve(t, http.NotFound))
	for path, cause := range map[string]string{"*.csv": "no pattern", "../a.csv": `".."`, "http://127.0.0.1:1/a.csv": "no host"} {
		_, err := s.Apply(t.Context(), fmt.Appendf(nil, "datasets: {d: {source: {connection: c, path: %q}}}", path), false)
		if !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("%s: %v", path, err)
		}
	}
}
