package pipeline_test

import (
	"fmt"
	"slices"
	"strings"
)

var datasetFields = []field{
	{name: "k", kind: exactKind}, {name: "n", kind: exactKind}, {name: "price", kind: exactKind}, {name: "id", kind: exactKind},
	{name: "s", kind: textKind}, {name: "day", kind: dateKind}, {name: "until", kind: dateKind}, {name: "seen", kind: instantKind},
	{name: "ok", kind: booleanKind}, {name: "tags", kind: arrayKind},
}

// modelBatch is rows as text, with "" for null.
type modelBatch struct {
	id        int64
	rows      [][]string
	suspended bool
}

// modelDataset is what a dataset should hold.
type modelDataset struct {
	relation
	large   bool
	wider   bool    // its numbers have come to have more places
	late    []field // null throughout its first batch
	batches []*modelBatch
	lastID  int64
	csv     strings.Builder // its rows at every moment so far
}

// edit is one change of a dataset.
type edit struct {
	dataset *modelDataset
	action  string
	batch   *modelBatch
}

// moment is what happens before the views are compared once more.
type moment struct {
	restart bool
	edits   []edit
}

func (g *generator) dataset(large bool) *modelDataset {
	d := &modelDataset{name: g.fresh("d"), rows: 20, large: large}
	if large {
		d.rows = 3000
	}
	for _, f := range datasetFields {
		if f.name == "id" {
			f.spread = d.rows / 2
		}
		if f.sql = fmt.Sprintf("%q", f.name); f.name == "k" || f.name == "id" || !g.oneIn(4) {
			d.fields = append(d.fields, f)
		}
	}
	if g.oneIn(3) {
		d.fields = g.some(d.fields, len(d.fields), len(d.fields))
	}
	if g.untyped {
		d.late = g.some(d.fields, 0, 4)
	}
	g.tables = append(g.tables, d.relation)
	return d
}

func (g *generator) value(d *modelDataset, f field) string {
	switch {
	case g.oneIn(7), d.lastID == 1 && placeOf(d.late, f.name) >= 0:
		return ""
	case f.name == "id":
		return fmt.Sprint(g.IntN(f.spread))
	case f.kind == exactKind && d.wider && g.oneIn(3):
		return oneOf(g.dice, "1.5", "0.25", "-2.75")
	case f.name == "price":
		return oneOf(g.dice, "1.0", "1.5", "2.0", "-0.5", "10.0", "19.9")
	case f.name == "k":
		return fmt.Sprint(g.IntN(4))
	case f.kind == exactKind:
		return fmt.Sprint(g.IntN(9) - 2)
	case f.kind == textKind:
		return oneOf(g.dice, "a", "ab", "B", "é", "1", "2", "1.0", "1.5")
	case f.kind == booleanKind:
		return oneOf(g.dice, "true", "false")
	case f.kind == arrayKind:
		return oneOf(g.dice, "[]", "[1]", "[2,1]", "[3,null,3]", "[1.5,0]")
	}
	day := oneOf(g.dice, "2026-01-30", "2026-01-31", "2026-02-01", "2026-02-28", "2026-03-01")
	if f.kind == instantKind {
		return day + oneOf(g.dice, "T00:00:00Z", "T12:00:00Z", "T23:59:00Z")
	}
	return day
}

func (g *generator) edit(d *modelDataset) edit {
	e := edit{dataset: d, action: oneOf(g.dice, "add", "add", "add", "add", "replace", "suspend", "suspend", "delete")}
	if len(d.batches) == 0 {
		e.action = "add"
	} else if e.batch = oneOf(g.dice, d.batches...); e.batch.suspended && e.action != "delete" {
		e.action = "unsuspend"
	}
	switch e.action {
	case "suspend", "unsuspend":
		e.batch.suspended = e.action == "suspend"
	case "delete":
		d.batches = slices.DeleteFunc(d.batches, func(b *modelBatch) bool { return b == e.batch })
	default:
		size := 1 + g.IntN(10)
		if d.large && (d.lastID == 0 || g.oneIn(3)) {
			size = 1200 + g.IntN(1500)
		}
		d.wider, d.lastID = d.wider || g.oneIn(15), d.lastID+1
		if e.batch = (&modelBatch{id: d.lastID}); e.action == "replace" {
			d.batches = nil
		}
		for range size {
			e.batch.rows = append(e.batch.rows, mapped(d.fields, func(f field) string { return g.value(d, f) }))
		}
		d.batches = append(d.batches, e.batch)
	}
	return e
}

func (g *generator) history(datasets []*modelDataset, length int) []moment {
	moments := make([]moment, length)
	for at := range moments {
		m := &moments[at]
		m.restart = at > 0 && g.oneIn(6)
		for _, d := range datasets {
			if at == 0 && !g.oneIn(8) {
				m.edits = append(m.edits, g.edit(d))
			}
		}
		for range oneOf(g.dice, 1, 1, 2, 4) {
			m.edits = append(m.edits, g.edit(oneOf(g.dice, datasets...)))
		}
		for _, d := range datasets {
			d.record(at)
		}
	}
	return moments
}

func (d *modelDataset) record(moment int) {
	n := 0
	for _, b := range d.batches {
		for _, row := range b.rows {
			if n++; !b.suspended {
				fmt.Fprintf(&d.csv, "%d|%d|%s\n", moment, n, strings.Join(row, "|"))
			}
		}
	}
}

func (e edit) ndjson() string {
	var out strings.Builder
	for _, row := range e.batch.rows {
		var object settings
		for i, f := range e.dataset.fields {
			switch value := row[i]; {
			case value == "":
				object = append(object, f.sql+":null")
			case f.kind == textKind || f.kind == dateKind || f.kind == instantKind:
				object = append(object, f.sql+`:"`+value+`"`)
			default:
				object = append(object, f.sql+":"+value)
			}
		}
		out.WriteString(object.String() + "\n")
	}
	return out.String()
}

func (e edit) String() string {
	return fmt.Sprintf("%s %s batch %d (%d rows)", e.dataset.name, e.action, e.batch.id, len(e.batch.rows))
}
