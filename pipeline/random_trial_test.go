package pipeline_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"sluice/config"
	"sluice/ingest"
	"sluice/internal/catalog"
	"sluice/internal/column"
	"sluice/internal/dataset"
	"sluice/internal/store/storetest"
	"sluice/internal/table"
	"sluice/pipeline"
)

// trial is the product under one random history.
type trial struct {
	ctx     context.Context
	options pipeline.Options
	store   storetest.Memory
	catalog *catalog.Catalog
	tables  *table.Tables
	engine  *pipeline.Engine
}

// start forgets all that is not in the store.
func (r *trial) start() (err error) {
	if r.engine != nil {
		r.engine.Stop()
	}
	r.tables = table.NewTables(&r.store, table.Keep{})
	r.engine = pipeline.NewEngine(r.ctx, r.tables, r.options)
	if r.catalog, err = catalog.Open(r.ctx, &r.store); err != nil {
		return err
	}
	return r.engine.Configure(r.catalog.Head())
}

func (r *trial) table(name string) (*table.Table, error) {
	return r.tables.Get(r.ctx, r.catalog.Head().Tables[name].ID)
}

// define applies a document. A union of an untyped column and a number is a number for now, so a
// view over untyped columns may be refused though it will fit later: those go unchecked.
func (r *trial) define(document string, untyped bool) error {
	definitions, err := config.Parse([]byte(document))
	if err != nil {
		return err
	}
	var validators []catalog.Validator
	if !untyped {
		validators = append(validators, r.engine.Validate)
	}
	if _, err := r.catalog.Apply(r.ctx, definitions, false, validators...); err != nil {
		return err
	}
	for name, definition := range definitions.Datasets {
		t, err := r.table(name)
		if err != nil {
			return err
		}
		if err := dataset.New(t).Conform(r.ctx, definition); err != nil {
			return err
		}
	}
	return r.engine.Configure(r.catalog.Head())
}

func (r *trial) edit(e edit) error {
	t, err := r.table(e.dataset.name)
	if err != nil {
		return err
	}
	switch d, ids := dataset.New(t), []int64{e.batch.id}; e.action {
	case "suspend":
		_, err = d.Suspend(r.ctx, ids)
	case "unsuspend":
		_, err = d.Unsuspend(r.ctx, ids)
	case "delete":
		_, err = d.Delete(r.ctx, ids)
	default:
		a := dataset.Arrival{Stream: "test", After: uint64(e.batch.id - 1), Through: uint64(e.batch.id), Date: time.Now(), Replace: e.action == "replace"}
		if a.Rows, err = ingest.StageFile(r.ctx, t, "rows.ndjson", strings.NewReader(e.ndjson())); err == nil {
			err = d.Land(r.ctx, a)
		}
	}
	return err
}

// typed reports whether every column of the datasets has a type. Until then, the oracle's types
// are not those of the views.
func (r *trial) typed(datasets []*modelDataset) (bool, error) {
	for _, d := range datasets {
		t, err := r.table(d.name)
		if err != nil || slices.ContainsFunc(t.Head().Columns, func(f column.Field) bool { return f.Type.Kind == column.Null }) {
			return false, err
		}
	}
	return true, nil
}

// verify compares a view with its rebuild, and returns the run that made it.
func (r *trial) verify(name string, typed bool) (*table.ViewEntry, error) {
	t, err := r.table(name)
	if err != nil {
		return nil, err
	}
	status, err := r.engine.Status(r.ctx, name, t.Head())
	if err != nil {
		return nil, err
	}
	if status.Status != pipeline.Ready && status.Status != pipeline.Paused {
		if !typed && !strings.Contains(status.Error, "internal error") {
			return nil, nil // a step may not fit the types so far, but must recover
		}
		return nil, fmt.Errorf("it is %s: %s %q", status.Status, status.Error, status.Warnings)
	}
	var differences []string
	state, err := r.engine.Verify(r.ctx, name, func(_ column.Schema, f column.Frame, extra bool) {
		differences = append(differences, fmt.Sprintf("%d rows such as %s (extra: %t)", f.Len, rowText(f, 0), extra))
	})
	if err != nil {
		return nil, err
	}
	if differences != nil {
		return nil, fmt.Errorf("it differs from its rebuild: %.1000q", differences)
	}
	return state.View, nil
}

func rowText(f column.Frame, row int) string {
	return strings.Join(mapped(f.Columns, func(v *column.Vector) string {
		if v.IsNull(row) {
			return nullCell
		}
		return string(v.AppendText(nil, row))
	}), "|")
}

// compare checks a table's columns and rows against the oracle's.
func (r *trial) compare(model relation, want []string) error {
	t, err := r.table(model.name)
	if err != nil {
		return err
	}
	head := t.Head()
	columns := mapped(head.Columns, func(f column.Field) string { return f.Name + " " + f.Type.Name() })
	if want := mapped(model.fields, func(f field) string { return f.name + " " + kindTypes[f.kind].sluice }); !slices.Equal(columns, want) {
		return fmt.Errorf("its columns differ\n got %q\nwant %q", columns, want)
	}
	rows := t.Merge(head.Files, table.Selection{Layout: head.Layout}, nil)
	defer rows.Close()
	var got []string
	err = rows.Each(r.ctx, func(f column.Frame) error {
		for row := range f.Len {
			got = append(got, rowText(f, row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for at := range max(len(got), len(want)) {
		if at == min(len(got), len(want)) || !sameRow(model.fields, got[at], want[at]) {
			return fmt.Errorf("it has %d rows and DuckDB %d, which differ from row %d on\n     %q\n got %.300q\nwant %.300q",
				len(got), len(want), at+1, namesOf(model.fields), got[at:min(at+3, len(got))], want[at:min(at+3, len(want))])
		}
	}
	return nil
}

func sameRow(fields []field, a, b string) bool {
	if a == b {
		return true
	}
	got, want := strings.Split(a, "|"), strings.Split(b, "|")
	for i, f := range fields {
		if got[i] != want[i] && (f.kind != doubleKind || !closeEnough(got[i], want[i])) {
			return false
		}
	}
	return true
}

// closeEnough is relative, but for results near zero.
func closeEnough(a, b string) bool {
	x, errA := strconv.ParseFloat(a, 64)
	y, errB := strconv.ParseFloat(b, 64)
	return errA == nil && errB == nil && math.Abs(x-y) <= 1e-9*max(1, math.Abs(x), math.Abs(y))
}
