package sqlserver_test

import (
	"cmp"
	"maps"
	"net"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

// A field's info is its TYPE_INFO, in hex.
type field struct{ name, info string }

// A cell is a value as it is sent, and text that sorts as it does; a null has none.
type cell struct {
	wire  []byte
	order string
}

type table struct {
	fields []field
	rows   map[int64][]cell
	// fault is what happens after the rows: "error", "hang up" or "silence".
	fault string
}

// mock answers the statements that the connector makes of `select * from NAME`.
type mock struct {
	address string
	mu      sync.Mutex
	tables  map[string]*table
	log     []string
}

func startMock(t *testing.T) *mock {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	m := &mock{address: listener.Addr().String(), tables: map[string]*table{}}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.serve(conn)
		}
	}()
	return m
}

func (m *mock) locked(work func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	work()
}

func (m *mock) history() (log string) {
	m.locked(func() { log = strings.Join(m.log, "\n") })
	return log
}

func (m *mock) serve(conn net.Conn) {
	defer conn.Close()
	for {
		kind, message, err := receive(conn)
		if err != nil {
			return
		}
		var answer []byte
		var fault string
		m.locked(func() { answer, fault = m.answer(kind, message) })
		if send(conn, answer, fault != "hang up" && fault != "silence"); fault == "hang up" {
			return
		}
	}
}

func (m *mock) answer(kind byte, message []byte) (_ []byte, fault string) {
	switch kind {
	case prelogin:
		return preloginAnswer, ""
	case login7:
		if !strings.HasPrefix(loginPassword(message), "right") {
			return failure("Login failed for user 'me'."), ""
		}
		return loginAck, ""
	case attention:
		m.log = append(m.log, "attention")
		return done(doneAttention), ""
	}
	switch message = message[le.Uint32(message):]; kind { // past ALL_HEADERS
	case transactionManager:
		request, id := map[byte]string{5: "begin", 7: "commit", 8: "rollback"}[message[0]], sized(1, number(1, 8))
		change := sized(2, []byte{10, 0}, id)
		if m.log = append(m.log, request); request == "begin" {
			change = sized(2, []byte{8}, id, []byte{0})
		}
		return slices.Concat([]byte{0xE3}, change, done(doneFinal)), ""
	case sqlBatch:
		return m.run(fromUCS2(message), "")
	case remoteCall:
		values := callParameters(message)
		return m.run(values[0], values[2])
	}
	return failure("unknown message"), ""
}

const collation = "0904d00034"

var (
	nvarchar  = "e7c800" + collation
	tableName = regexp.MustCompile(`from (\w+)`)
	condition = regexp.MustCompile(` AS q WHERE \[(\w+)\] >= (?:@p1|CAST\(@p1 AS (\S+)\)) OR \[\w+\] IS NULL`)
	ordering  = regexp.MustCompile(` ORDER BY \[(\w+)\]$`)
)

func word(text string) cell { return cell{sized(2, ucs2(text)), text} }

func (m *mock) run(statement, parameter string) (_ []byte, fault string) {
	switch m.log = append(m.log, statement); {
	case strings.Contains(statement, "sys.indexes"):
		return append(result([]field{{"", nvarchar}}, [][]cell{{word("id")}}), done(doneFinal)...), ""
	case strings.Contains(statement, "INFORMATION_SCHEMA.TABLES"):
		var rows [][]cell
		for name := range m.tables {
			rows = append(rows, []cell{word("dbo"), word(name)})
		}
		return append(result([]field{{"", nvarchar}, {"", nvarchar}}, rows), done(doneFinal)...), ""
	}
	t := m.tables[tableName.FindStringSubmatch(statement)[1]]
	if t == nil {
		return failure("Invalid object name."), ""
	}
	if strings.HasPrefix(statement, "SELECT TOP (0) ") {
		return append(result(t.fields, nil), done(doneFinal)...), ""
	}
	place := func(name string) int { return slices.IndexFunc(t.fields, func(f field) bool { return f.name == name }) }
	var rows [][]cell
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(t.rows))) { // so that an order must be asked for
		rows = append(rows, t.rows[id])
	}
	if match := condition.FindStringSubmatch(statement); match != nil {
		if match[2] == "DATE" {
			parameter = parameter[:10]
		}
		key := place(match[1])
		rows = slices.DeleteFunc(rows, func(row []cell) bool { return row[key].order != "" && row[key].order < parameter })
	}
	if match := ordering.FindStringSubmatch(statement); match != nil {
		key := place(match[1])
		slices.SortFunc(rows, func(a, b []cell) int { return cmp.Compare(a[key].order, b[key].order) })
	}
	end := map[string][]byte{"": done(doneFinal), "error": failure("Divide by zero error encountered.")}[t.fault]
	return append(result(t.fields, rows), end...), t.fault
}

// result is a COLMETADATA token and ROW tokens.
func result(fields []field, rows [][]cell) []byte {
	out := append([]byte{0x81}, number(int64(len(fields)), 2)...)
	for _, f := range fields {
		out = slices.Concat(out, number(0, 4), number(1, 2), unhex(f.info), bVarChar(f.name))
	}
	for _, row := range rows {
		out = append(out, 0xD1)
		for _, c := range row {
			out = append(out, c.wire...)
		}
	}
	return out
}
