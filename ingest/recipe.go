package ingest

import (
	"bytes"
	"regexp"
	"slices"

	"sluice/config"
	"sluice/ingest/grid"
	"sluice/internal/column"
	"sluice/internal/dataset"
)

type emitRow = func(number int, cells []grid.Cell) error

// applyRecipe returns the rows after each step in turn, and whether the first is the header for certain.
func applyRecipe(rows grid.Rows, read config.Read) (_ grid.Rows, hasHeader bool) {
	rows = dropRows(rows, [][2]int{{0, read.SkipRows}})
	for _, step := range read.Recipe {
		switch {
		case step.HeaderRows != nil:
			rows, hasHeader = headerAt(rows, step.HeaderRows[0], step.HeaderRows[len(step.HeaderRows)-1]), true
		case step.DropRows != nil:
			rows = dropRows(rows, step.DropRows)
		case step.DropMatching != nil:
			rows = dropMatching(rows, *step.DropMatching, hasHeader)
		case step.FillDown != nil:
			rows = fillDown(rows, step.FillDown)
		default:
			rows = dropLast(rows, step.DropLast)
		}
	}
	return rows, hasHeader
}

func dropRows(rows grid.Rows, ranges [][2]int) grid.Rows {
	return func(emit emitRow) error {
		return rows(func(number int, cells []grid.Cell) error {
			if slices.ContainsFunc(ranges, func(r [2]int) bool { return r[0] <= number && number <= r[1] }) {
				return nil
			}
			return emit(number, cells)
		})
	}
}

// headerAt joins a header's two rows. A heading in the upper one was merged over the empty cells
// to its right.
func headerAt(rows grid.Rows, first, last int) grid.Rows {
	return func(emit emitRow) error {
		var upper []grid.Cell
		found := false
		err := rows(func(number int, cells []grid.Cell) error {
			switch number {
			case last:
				found, cells = true, joinHeadings(upper, cells)
			case first:
				upper = cloneCells(cells)
			}
			if !found {
				return nil
			}
			return emit(number, cells)
		})
		if err == nil && !found {
			return refuseAt(last, "the recipe has the header here, but there is no such row or it is empty")
		}
		return err
	}
}

func joinHeadings(upper, lower []grid.Cell) []grid.Cell {
	joined := make([]grid.Cell, max(len(upper), len(lower)))
	var over []byte
	for i := range joined {
		above, below := cellAt(upper, i).Text, cellAt(lower, i).Text
		if len(above) == 0 && len(below) > 0 {
			above = over
		} else if over = above; len(below) == 0 {
			over = nil // it was merged downward
		}
		joined[i].Text = bytes.TrimSpace(slices.Concat(bytes.TrimSpace(above), []byte(" "), bytes.TrimSpace(below)))
	}
	return joined
}

func cellAt(cells []grid.Cell, i int) grid.Cell {
	if i < len(cells) {
		return cells[i]
	}
	return grid.Cell{}
}

func cloneCells(cells []grid.Cell) []grid.Cell {
	own := slices.Clone(cells)
	for i := range own {
		own[i].Text = bytes.Clone(own[i].Text)
	}
	return own
}

func dropLast(rows grid.Rows, n int) grid.Rows {
	type row struct {
		number int
		cells  []grid.Cell
	}
	return func(emit emitRow) error {
		var held []row
		return rows(func(number int, cells []grid.Cell) error {
			if held = append(held, row{number, cloneCells(cells)}); len(held) <= n {
				return nil
			}
			due := held[0]
			held = held[1:]
			return emit(due.number, due.cells)
		})
	}
}

// belowHeader takes the first row as the header, and has each of the others changed, or dropped by
// returning nil. That gets the places of the named columns.
func belowHeader(rows grid.Rows, names []string, change func(places []int, cells []grid.Cell) []grid.Cell) grid.Rows {
	return func(emit emitRow) error {
		var places []int
		return rows(func(number int, cells []grid.Cell) error {
			if places != nil {
				if cells = change(places, cells); cells == nil {
					return nil
				}
				return emit(number, cells)
			}
			header := make(column.Schema, len(cells))
			for i, cell := range cells {
				header[i].Name = string(cell.Text)
			}
			places = make([]int, len(names))
			for i, name := range names {
				if places[i] = header.Find(name); places[i] < 0 {
					return dataset.Refuse("the recipe names the column %q, which the header on line %d lacks%s", name, number, config.Hint(name, header.Names()))
				}
			}
			return emit(number, cells)
		})
	}
}

func dropMatching(rows grid.Rows, match config.Match, hasHeader bool) grid.Rows {
	pattern := regexp.MustCompile(match.Pattern) // it was checked when it was applied
	drop := func(places []int, cells []grid.Cell) []grid.Cell {
		tried := cells
		if len(places) > 0 {
			tried = []grid.Cell{cellAt(cells, places[0])}
		}
		if slices.ContainsFunc(tried, func(c grid.Cell) bool { return pattern.Match(bytes.TrimSpace(c.Text)) }) {
			return nil
		}
		return cells
	}
	if match.Column != "" {
		return belowHeader(rows, []string{match.Column}, drop)
	}
	if hasHeader {
		return belowHeader(rows, nil, drop)
	}
	return func(emit emitRow) error {
		return rows(func(number int, cells []grid.Cell) error {
			if drop(nil, cells) == nil {
				return nil
			}
			return emit(number, cells)
		})
	}
}

func fillDown(rows grid.Rows, names []string) grid.Rows {
	last := make([]grid.Cell, len(names))
	var filled []grid.Cell
	return belowHeader(rows, names, func(places []int, cells []grid.Cell) []grid.Cell {
		filled = append(filled[:0], cells...)
		for i, at := range places {
			for len(filled) <= at {
				filled = append(filled, grid.Cell{})
			}
			if cell := filled[at]; len(bytes.TrimSpace(cell.Text)) > 0 {
				last[i] = grid.Cell{Text: append(last[i].Text[:0], cell.Text...), Typed: cell.Typed}
			}
			filled[at] = last[i]
		}
		return filled
	})
}
