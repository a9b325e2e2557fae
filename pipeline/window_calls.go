package pipeline

import (
	"cmp"
	"slices"
	"sort"

	"sluice/internal/column"
	"sluice/internal/expr"
)

// partitions is whole partitions of a window's rows, end to end.
type partitions struct {
	rows []int32
	ends []int
	// carry, if set, is taken to the end of the one partition. It may stand part of the way
	// already: then skipped rows are left out, and the first done of rows are only there to look back at.
	carry         *carry
	skipped, done int
}

func (p *partitions) add(rows []int32) {
	if len(rows) > 0 {
		p.rows = append(p.rows, rows...)
		p.ends = append(p.ends, len(p.rows))
	}
}

// peers is a run of rows that the order does not tell apart. A running aggregate takes them together.
type peers struct {
	partition   int32
	start, end  int // of the partition
	from, to    int
	denseNumber int64
}

// evaluate returns each call's result for every row of the partitions that is not done.
func (l window) evaluate(s *step, rows *groupedRows, p partitions) (results column.Frame, err error) {
	if len(p.rows) == 0 {
		return results, nil
	}
	needed := s.inputs[0].noDemand()
	readCalls(needed, l.calls)
	f, runs := needed.only(rows.rows).Take(p.rows), l.findPeers(rows, p)
	results = column.Frame{Len: f.Len - p.done, Columns: make([]*column.Vector, len(l.calls))}
	for i, call := range l.calls {
		switch call.Func {
		case "row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile":
			results.Columns[i] = rank(call, runs)
		case "lag", "lead":
			results.Columns[i], err = shift(call, f, runs)
		default:
			t := newTotal(call)
			if p.carry != nil {
				t = cmp.Or(p.carry.totals[i], t)
				p.carry.totals[i] = t
			}
			results.Columns[i], err = running(call, t, f.Slice(p.done, f.Len), runs)
		}
		if err != nil {
			return results, err
		}
	}
	return results, nil
}

func (l window) findPeers(rows *groupedRows, p partitions) (runs []peers) {
	runs = make([]peers, 0, len(p.rows)-p.done)
	order, start := rows.rows.Key[:min(len(l.order), 1)], 0
	for partition, end := range p.ends {
		run := peers{partition: int32(partition), start: start - p.skipped, end: end, to: start + p.done}
		if p.carry != nil {
			run.denseNumber = p.carry.denseNumber
		}
		for run.to < end {
			run.from, run.to, run.denseNumber = run.to, run.to+1, run.denseNumber+1
			for run.to < end && column.CompareRows(order, int(p.rows[run.from]), order, int(p.rows[run.to])) == 0 {
				run.to++
			}
			runs = append(runs, run)
		}
		if start = end; p.carry != nil {
			p.carry.denseNumber = run.denseNumber
		}
	}
	return runs
}

func rank(call expr.Call, runs []peers) *column.Vector {
	out := column.New(call.Type)
	for _, run := range runs {
		size, before := int64(run.end-run.start), int64(run.from-run.start)
		for at := before; at < int64(run.to-run.start); at++ {
			switch call.Func {
			case "row_number":
				out.AppendInt(at + 1)
			case "rank":
				out.AppendInt(before + 1)
			case "dense_rank":
				out.AppendInt(run.denseNumber)
			case "percent_rank":
				out.AppendFloat(float64(before) / float64(max(size-1, 1)))
			case "cume_dist":
				out.AppendFloat(float64(run.to-run.start) / float64(size))
			default:
				out.AppendInt(tile(at, size, call.Offset))
			}
		}
	}
	return out
}

// tile returns the bucket of a row. The first buckets take the rows that are left over.
func tile(at, size, buckets int64) int64 {
	each, larger := size/buckets, size%buckets
	if at < larger*(each+1) {
		return at/(each+1) + 1
	}
	return (at-larger)/each + 1
}

func shift(call expr.Call, f column.Frame, runs []peers) (*column.Vector, error) {
	values, err := call.Arg.Eval(f)
	if err != nil {
		return nil, err
	}
	offset := call.Offset
	if call.Func == "lag" {
		offset = -offset
	}
	sources := make([]int32, 0, f.Len)
	for _, run := range runs {
		for row := run.from; row < run.to; row++ {
			if offset < int64(run.start-row) || offset >= int64(run.end-row) {
				sources = append(sources, -1)
			} else {
				sources = append(sources, int32(int64(row)+offset))
			}
		}
	}
	if call.Default == nil {
		return values.Take(sources), nil
	}
	defaults, err := call.Default.Eval(f)
	if err != nil {
		return nil, err
	}
	both := column.New(call.Type)
	both.Append(values)
	both.Append(defaults)
	for row, source := range sources {
		if source < 0 {
			sources[row] = int32(f.Len + runs[0].from + row)
		}
	}
	return both.Take(sources), nil
}

// running feeds an aggregate one run of peers after another, and reads it after each.
// f starts with the first run.
func running(call expr.Call, t total, f column.Frame, runs []peers) (*column.Vector, error) {
	first, places := runs[0].from, make([]int64, f.Len)
	for i := range places {
		places[i] = int64(first - runs[0].start + i)
	}
	f.Key = []*column.Vector{column.FromInts(integerType, places)}
	in, taken, err := arguments(call, f)
	if err != nil {
		return nil, err
	}
	if taken == nil {
		taken = column.Sequence(f.Len)
	}
	results, runOf := column.New(call.Type), make([]int32, 0, f.Len)
	t.grow(int(runs[len(runs)-1].partition) + 1)
	var groups []int32
	fed := 0
	for i, run := range runs {
		count := sort.Search(min(len(taken)-fed, run.to-run.from), func(n int) bool { return first+int(taken[fed+n]) >= run.to })
		groups = slices.Grow(groups[:0], count)
		for range count {
			groups = append(groups, run.partition)
		}
		t.add(groups, in, fed, false)
		t.settle()
		if err := t.appendResult(results, run.partition); err != nil {
			return nil, err
		}
		for range run.to - run.from {
			runOf = append(runOf, int32(i))
		}
		fed += count
	}
	return results.Take(runOf), nil
}
