package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"sluice/internal/testserver"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of the random tests")
	seeds     = flag.Uint64("seeds", 3, "how many random histories to run")
)

const historySteps = 30

func TestRandomHistories(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			runHistory(t, seed)
		})
	}
}

// arrival is one request or upload. A request's batch is known only after a wait.
type arrival struct {
	rows      []row
	receipt   string
	batch     int64
	suspended bool
}

// ledger is what a dataset should hold.
type ledger struct {
	name, update string
	columns      []string
	decimal      map[string]bool
	arrivals     []*arrival
}

type history struct {
	server
	random  *rand.Rand
	ledgers []*ledger
	lastID  int
}

func runHistory(t *testing.T, seed uint64) {
	t.Logf("repeat with: go test ./e2e -run TestRandomHistories -seed %d -seeds 1", seed)
	h := &history{server: start(t, testserver.Options{}), random: rand.New(rand.NewPCG(seed, 0))}
	for _, names := range [][2]string{{"l", "v"}, {"r", "w"}} {
		d := &ledger{name: names[0], columns: []string{"id", "k", "j", names[1]}, decimal: map[string]bool{}}
		h.ledgers = append(h.ledgers, d)
		h.define(d, "add")
		h.arrive(d)
	}
	definitions := "views:\n"
	for _, v := range historyViews {
		definitions += fmt.Sprintf("  %s: {from: %s, steps: [%s]}\n", v.name, v.from, strings.Join(strings.Fields(v.steps), " "))
	}
	h.apply(definitions)

	modes, versions := map[string]int{}, map[string]int64{}
	for step := range historySteps {
		h.verify()
		for _, v := range historyViews {
			if described := h.table(v.name); described.Version != versions[v.name] {
				versions[v.name] = described.Version
				modes[described.LastRun.Mode]++
			}
		}
		t.Logf("step %d", step+1)
		// Settings change only here, when no request is on its way.
		if d := h.ledgers[h.random.IntN(2)]; d.update == "replace" {
			h.define(d, "add")
		} else if h.random.IntN(8) == 0 {
			h.define(d, "replace")
			h.arrive(d)
		}
		for range []int{1, 1, 2, 4}[h.random.IntN(4)] {
			h.act(h.ledgers[h.random.IntN(2)])
		}
	}
	for name := range h.verify() {
		h.wantFeedToReplay(name)
	}
	t.Logf("runs: %v", modes)
	if modes["incremental"] <= modes["full"] {
		t.Errorf("most runs should be incremental: %v", modes)
	}
}

func (h *history) define(d *ledger, update string) {
	h.t.Logf("  %s: update %s", d.name, update)
	d.update = update
	h.apply(fmt.Sprintf("datasets: {%s: {update: %s, webhook: {batch_window: 1ns}}}", d.name, update))
}

func (h *history) act(d *ledger) {
	switch n := h.random.IntN(40); {
	case n < 2:
		h.t.Log("  restart")
		check(h.t, h.Restart())
	case n < 4:
		h.t.Log("  kill and restart")
		h.Kill()
		check(h.t, h.Restart())
	case n < 10:
		h.changeBatch(d, "suspend")
	case n < 16:
		h.changeBatch(d, "unsuspend")
	case n < 20:
		h.changeBatch(d, "delete")
	case n < 22 && d.update == "add":
		d.columns = append(d.columns, d.name+strconv.Itoa(len(d.columns)))
		h.arrive(d)
	case n < 24:
		d.decimal[d.columns[1+2*h.random.IntN(2)]] = true
		h.arrive(d)
	default:
		h.arrive(d)
	}
}

func (h *history) changeBatch(d *ledger, action string) {
	candidates := slices.DeleteFunc(slices.Clone(d.arrivals), func(a *arrival) bool {
		return a.batch == 0 || action != "delete" && a.suspended == (action == "suspend")
	})
	if len(candidates) == 0 {
		h.arrive(d)
		return
	}
	var ids []int64
	for range 1 + h.random.IntN(2) {
		ids = append(ids, candidates[h.random.IntN(len(candidates))].batch)
	}
	h.t.Logf("  %s: %s %v", d.name, action, ids)
	h.change(d.name, action, ids...)
	d.arrivals = slices.DeleteFunc(d.arrivals, func(a *arrival) bool {
		if !slices.Contains(ids, a.batch) {
			return false
		}
		a.suspended = action == "suspend"
		return action == "delete"
	})
}

// value draws from few values, so that keys repeat and match.
func (h *history) value(d *ledger, column string) any {
	switch {
	case column == "id":
		h.lastID++
		return json.Number(strconv.Itoa(h.lastID))
	case h.random.IntN(6) == 0:
		return nil
	case column == "j":
		return []string{"a", "ab", "B"}[h.random.IntN(3)]
	}
	number := strconv.Itoa(h.random.IntN(7) - 1)
	if d.decimal[column] {
		number += []string{"", "", ".0", ".5", ".25"}[h.random.IntN(5)]
	}
	return json.Number(number)
}

func (h *history) arrive(d *ledger) {
	a := &arrival{}
	csv, ndjson := strings.Join(d.columns, ",")+"\n", ""
	for range 1 + h.random.IntN(6) {
		sent := testserver.Row{}
		var cells, fields []string
		for _, column := range d.columns {
			sent[column] = h.value(d, column)
			value := encode(h.t, sent[column])
			fields = append(fields, fmt.Sprintf("%q:%s", column, value))
			cells = append(cells, strings.TrimPrefix(strings.Trim(value, `"`), "null"))
		}
		a.rows = append(a.rows, exact(sent))
		csv, ndjson = csv+strings.Join(cells, ",")+"\n", ndjson+"{"+strings.Join(fields, ",")+"}\n"
	}
	switch h.random.IntN(4) {
	case 0:
		a.batch = h.upload(d.name, "rows.csv", csv).ID
	case 1:
		a.batch = h.upload(d.name, "rows.ndjson", ndjson).ID
	default:
		a.receipt = h.post(d.name, ndjson)
	}
	h.t.Logf("  %s: %s %q (batch %d)", d.name, d.update, csv, a.batch)
	if d.update == "replace" {
		d.arrivals = nil
	}
	d.arrivals = append(d.arrivals, a)
}

// verify compares every table with its recomputation, and returns those.
func (h *history) verify() tables {
	h.wait()
	models := tables{}
	for _, d := range h.ledgers {
		m := model{columns: d.columns}
		for _, a := range d.arrivals {
			if a.batch == 0 {
				receipt := h.receipt(a.receipt)
				equal(h.t, "receipt", receipt.State, "landed")
				a.batch = receipt.Batch
			}
			if !a.suspended {
				m.rows = append(m.rows, a.rows...)
			}
		}
		models[d.name] = m
		h.wantModel(d.name, m)
	}
	for _, v := range historyViews {
		models[v.name] = v.compute(models)
		h.wantModel(v.name, models[v.name])
	}
	return models
}
