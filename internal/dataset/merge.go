package dataset

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"sluice/config"
	"sluice/internal/column"
	"sluice/internal/expr"
	"sluice/internal/table"
)

// ruleOf returns a definition's merge rule, or nil.
func ruleOf(definition config.Dataset) *table.MergeRule {
	if definition.UpdateMethod() != config.UpdateMerge {
		return nil
	}
	rule := &table.MergeRule{Version: definition.VersionColumn.Value, DeleteWhen: definition.DeleteWhen.Value}
	for _, name := range definition.PrimaryKey {
		rule.Key = append(rule.Key, name.Value)
	}
	return rule
}

// rules returns the merge rule in force and the one that the next arrival will bring, if any.
func (c *draft) rules(definition config.Dataset) []*table.MergeRule {
	return without([]*table.MergeRule{c.base.Merge, ruleOf(definition)}, nil)
}

// arriveUnder sets the rule that holds from this arrival on. Without a definition it stays.
func (c *draft) arriveUnder(definition *config.Dataset, replace bool) {
	if replace {
		c.Dataset.Merge = nil
	} else if definition != nil {
		c.Dataset.Merge = ruleOf(*definition)
	}
}

// ballot is a merge rule, bound to a dataset's columns.
type ballot struct {
	// columns are the key's, the version's, and then those of deleteWhen. One that the dataset lacks is null.
	columns    column.Schema
	keys       int
	deleteWhen *expr.Expr // may be nil
}

// namesIn returns the names of the columns that a rule reads, in a ballot's order.
func namesIn(rule *table.MergeRule) (names []string, err error) {
	if rule.DeleteWhen != "" {
		names, err = expr.Names(rule.DeleteWhen)
	}
	return slices.Concat(rule.Key, []string{rule.Version}, names), err
}

func newBallot(rule *table.MergeRule, columns column.Schema) (ballot, error) {
	b := ballot{keys: len(rule.Key)}
	names, err := namesIn(rule)
	var written column.Schema
	for _, name := range names {
		f := column.Field{Name: name}
		if at := columns.Find(name); at >= 0 {
			f.Name, f.Type = columns[at].Name, columns[at].Type
		}
		b.columns, written = append(b.columns, f), append(written, column.Field{Name: name, Type: f.Type})
	}
	if err == nil && rule.DeleteWhen != "" {
		b.deleteWhen, err = expr.CompileCondition(rule.DeleteWhen, written)
	}
	if err != nil {
		return b, Refuse("delete_when: %v", err)
	}
	return b, nil
}

// CheckMerge returns a *Refusal if a definition's delete_when does not fit a dataset's columns.
func CheckMerge(layout table.Layout, definition config.Dataset) (err error) {
	if rule := ruleOf(definition); rule != nil {
		_, err = newBallot(rule, Declare(layout, definition).Columns)
	}
	return err
}

// merge makes the winner of each key that the draft touches live, and its other rows beaten.
func (c *draft) merge(ctx context.Context) error {
	rule := c.Dataset.Merge
	if rule == nil {
		return nil
	}
	b, err := newBallot(rule, c.Layout.Columns)
	if err != nil {
		return err
	}
	e := election{ballot: b, table: c.table, in: slices.Concat(c.live, c.fresh), out: c.beaten, touched: slices.Concat(c.fresh, c.gone)}
	// Under other types, keys may coincide and versions may sort differently.
	before, _ := newBallot(rule, c.base.Columns)
	sameType := func(a, b column.Field) bool { return a.Type == b.Type }
	if e.all = c.electAll || !reflect.DeepEqual(rule, c.base.Merge) || !slices.EqualFunc(before.columns, b.columns, sameType); e.all {
		e.touched = slices.Concat(e.in, e.out)
	} else if len(c.gone) == 0 && b.deleteWhen == nil {
		e.out = nil // each of them has lost to a row that is still live
	}
	moves, err := e.run(ctx)
	if err != nil {
		return fmt.Errorf("merge: %w", err)
	}
	var moved [3][]*table.File
	for i, files := range []*[]*table.File{&c.live, &c.fresh, &c.beaten} {
		if moved[i], *files, err = c.split(ctx, *files, moves); err != nil {
			return err
		}
	}
	c.removeLive(moved[0])
	c.beaten, c.fresh = slices.Concat(c.beaten, moved[0], moved[1]), append(c.fresh, moved[2]...)
	return nil
}
