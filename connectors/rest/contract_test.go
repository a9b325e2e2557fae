package rest_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"sluice/connectors/connectortest"
)

// shop is a strict service: it refuses any parameter that it does not know, or cannot read.
type shop struct {
	paging    string
	exclusive bool

	mu     sync.Mutex
	tables []map[int64]connectortest.Row
}

type shopTable struct {
	*shop
	number int
}

func (s *shop) newSource(*testing.T) connectortest.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables = append(s.tables, map[int64]connectortest.Row{})
	return shopTable{s, len(s.tables) - 1}
}

func (s shopTable) Settings(edit int) string {
	return fmt.Sprintf(`resource: "tables/%d", params: {since: "${watermark}", edit: %d}, paging: %s`, s.number, edit, s.paging)
}

func (s shopTable) Put(rows ...connectortest.Row) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range rows {
		s.tables[s.number][r.ID] = r
	}
}

func (s shopTable) Delete(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tables[s.number], id)
}

// against compares a row with since, by the column that is spelled like it.
func against(r connectortest.Row, since string) (int, bool) {
	if id, err := strconv.ParseUint(since, 10, 63); err == nil {
		return cmp.Compare(r.ID, int64(id)), true
	}
	if _, err := time.Parse(time.DateOnly, since); err == nil {
		return strings.Compare(r.Day, since), true
	}
	if at, err := time.Parse(time.RFC3339, since); err == nil && r.At.IsZero() {
		return 1, true
	} else if err == nil {
		return r.At.Compare(at), true
	}
	return strings.Compare(r.Code, since), strings.HasPrefix(since, "c")
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if token := r.Header.Get("Authorization"); token != "Bearer first-token" && token != "Bearer second-token" {
		http.Error(w, fmt.Sprintf(`{"message": "%s is unknown"}`, token), http.StatusUnauthorized)
		return
	}
	number, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/v2/tables/"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	query, param := r.URL.Query(), strings.Replace(s.paging, "link", "skip", 1)
	for name, values := range query {
		if name != "since" && name != "edit" && name != param || len(values) != 1 || values[0] == "" {
			http.Error(w, "bad parameter "+name, http.StatusBadRequest)
			return
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	rows, zone := []map[string]any{}, time.FixedZone("", 9*3600)
	for _, id := range slices.Sorted(maps.Keys(s.tables[number])) {
		row := s.tables[number][id]
		if order, ok := against(row, query.Get("since")); query.Has("since") && !ok {
			http.Error(w, "bad since", http.StatusBadRequest)
			return
		} else if query.Has("since") && (order < 0 || order == 0 && s.exclusive) {
			continue
		}
		fields := map[string]any{"id": id, "day": row.Day, "at": nil, "code": row.Code, "note": row.Note}
		if rows = append(rows, fields); !row.At.IsZero() {
			fields["at"] = row.At.In(zone)
		}
	}
	size := max(2, len(rows)/4)
	from, _ := strconv.Atoi(strings.TrimPrefix(query.Get(param), "+/="))
	if s.paging == "page" {
		from = (from - 1) * size
	}
	answer := map[string]any{"data": rows[min(from, len(rows)):min(from+size, len(rows))]}
	if more := from+size < len(rows); more && s.paging == "cursor" {
		answer["next_cursor"] = fmt.Sprint("+/=", from+size)
	} else if more && s.paging == "link" {
		query.Set(param, strconv.Itoa(from+size))
		w.Header().Set("Link", `<?`+query.Encode()+`>; rel="next"`)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func TestContract(t *testing.T) {
	closed := httptest.NewServer(nil)
	closed.Close()
	for _, s := range []*shop{{paging: "link"}, {paging: "cursor", exclusive: true}, {paging: "offset", exclusive: true}, {paging: "page"}} {
		t.Run(s.paging, func(t *testing.T) {
			server := httptest.NewServer(s)
			defer server.Close()
			connection := func(url, token string) string {
				return fmt.Sprintf(`{type: rest, url: "%s/v2", token: %s}`, url, token)
			}
			connectortest.Rows(t, connectortest.Fixture{
				Connection: connection(server.URL, "first-token"), Rotated: connection(server.URL, "second-token"),
				Wrong: connection(server.URL, connectortest.Secret), Unreachable: connection(closed.URL, connectortest.Secret),
				NewSource: s.newSource,
			})
		})
	}
}

func TestKeysKeepTheirOwnOrder(t *testing.T) {
	for name, keys := range map[string][]string{
		"within a microsecond": {`"2020-05-01T12:00:00.5000004Z"`, `"2020-05-01T12:00:00.5000008Z"`},
		"ids as strings":       {`"99"`, `"100"`},
		"ids past a double":    {`9007199254740992`, `9007199254740993`},
	} {
		t.Run(name, func(t *testing.T) {
			var mu sync.Mutex
			var rows []string
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				var after []string
				for i, row := range rows {
					if since, key := r.URL.Query().Get("since"), strings.Trim(keys[i], `"`); cmp.Or(len(key)-len(since), strings.Compare(key, since)) > 0 {
						after = append(after, row)
					}
				}
				fmt.Fprintf(w, "[%s]", strings.Join(after, ","))
			}))
			defer server.Close()
			s := connectortest.Start(t)
			s.Define(`{connections: {c: {type: rest, url: %q}}, datasets: {d: {source: {connection: c, params: {since: "${watermark}"}, key_column: k, lookback: 0}}}}`, server.URL)
			for i, key := range keys {
				mu.Lock()
				rows = append(rows, fmt.Sprintf(`{"k": %s, "n": 1234567890123456789%d.25}`, key, i))
				mu.Unlock()
				s.Pull("d")
				s.Pull("d")
				if got := s.All("d"); len(got) != i+1 || string(got[i]["n"]) != fmt.Sprintf("1234567890123456789%d.25", i) {
					t.Fatalf("after %s the rows are %s", key, got)
				}
			}
		})
	}
}
