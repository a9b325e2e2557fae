package pdf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sort"
)

// band is a stretch of the page that holds text in some line, between gaps that all lines share.
// A column is one band or, when its heading and values are aligned differently, several.
type band struct {
	box
	column int
}

type bands []band

func bandsOf(lines []line) bands {
	var all, out bands
	for _, l := range lines {
		for _, p := range l.pieces {
			all = append(all, band{box: p.box})
		}
	}
	slices.SortFunc(all, func(a, b band) int { return cmp.Compare(a.left, b.left) })
	for _, b := range all {
		if last := len(out) - 1; last >= 0 && out[last].overlaps(b.box) {
			out[last].box = out[last].with(b.box)
		} else {
			out = append(out, band{b.box, len(out)})
		}
	}
	return out
}

// under returns the range of bands that b overlaps.
func (bs bands) under(b box) (from, to int) {
	from = sort.Search(len(bs), func(i int) bool { return bs[i].right > b.left })
	return from, sort.Search(len(bs), func(i int) bool { return bs[i].left >= b.right })
}

func (bs bands) of(p piece) int {
	from, _ := bs.under(p.box)
	return min(from, len(bs)-1)
}

// aligned returns the one band that b overlaps and is aligned with, or -1.
func (bs bands) aligned(b box) int {
	if from, to := bs.under(b); to == from+1 && bs[from].alignedWith(b) {
		return from
	}
	return -1
}

// crowded returns the first line in which two cells fall in one band, and the gap between them.
func (bs bands) crowded(lines []line) (int, box) {
	for at, l := range lines {
		for i, p := range l.pieces[1:] {
			if before := l.pieces[i]; !before.spaced && bs.of(before) == bs.of(p) {
				return at, box{before.right, p.left}
			}
		}
	}
	return -1, box{}
}

// separate returns the bands of a table's lines, or names a line that runs across them.
func separate(lines []line) (bands, error) {
	bs := bandsOf(lines)
	at, gap := bs.crowded(lines)
	if at < 0 {
		return bs, nil
	}
	culprit := lines[at]
	for _, l := range lines {
		if slices.ContainsFunc(l.pieces, func(p piece) bool { return p.left < gap.left && p.right > gap.right }) {
			culprit = l
			break
		}
	}
	return nil, fmt.Errorf("a value spans two columns, or the columns cannot be told apart, at %q; %s", excerpt(culprit.text()), remedy)
}

// usage is how a page's rows use a band.
type usage struct {
	headed, filled bool
	besideNext     bool // some row has text both here and in the next band
	sample         line
	first          box
	raggedLeft     bool
	raggedRight    bool
}

func (bs bands) usage(rows []row, headed bool) []usage {
	uses := make([]usage, len(bs))
	lastRow := make([]int, len(bs)+1)
	for n, r := range rows {
		for _, l := range r {
			for _, p := range l.pieces {
				i := bs.of(p)
				u := &uses[i]
				switch lastRow[i] = n + 1; {
				case headed && n == 0:
					u.headed = true
				case !u.filled:
					u.filled, u.sample, u.first = true, l, p.box
				default:
					u.raggedLeft = u.raggedLeft || math.Abs(p.left-u.first.left) > 1
					u.raggedRight = u.raggedRight || math.Abs(p.right-u.first.right) > 1
				}
				u.besideNext = u.besideNext || lastRow[i+1] == n+1
				if i > 0 && lastRow[i-1] == n+1 {
					uses[i-1].besideNext = true
				}
			}
		}
	}
	return uses
}

func errUnplaced(l line) error {
	return fmt.Errorf("cannot tell which columns the values of %q belong to; %s", excerpt(l.text()), remedy)
}

// byHeader numbers the columns under the header in rows[0], and returns how many there are. A band
// without a heading joins a neighbour that no row uses along with it; a heading without values
// comes before one that has some.
func (bs bands) byHeader(rows []row) (int, error) {
	uses := bs.usage(rows, true)
	joined := make([]int, len(bs)) // -1 to the left, 1 to the right
	claim := func(i, side int) int {
		j := i + side
		switch {
		case j < 0 || j == len(bs) || uses[min(i, j)].besideNext || !uses[j].headed:
			return 0
		case uses[j].filled:
			return 1
		}
		return 2
	}
	settle := func(i int, lastChance bool) {
		u := uses[i]
		left, right := claim(i, -1), claim(i, 1)
		switch {
		case u.headed || joined[i] != 0 || left+right == 0:
			return
		case right == 0 || lastChance && (left > right || u.raggedLeft && !u.raggedRight):
			joined[i] = -1
		case left == 0 || lastChance && right > left && u.raggedRight && !u.raggedLeft:
			joined[i] = 1
		default:
			return
		}
		uses[i+joined[i]].filled = true
	}
	for _, lastChance := range []bool{false, true} {
		for i := range bs {
			settle(i, lastChance)
		}
		for i := range slices.Backward(bs) {
			settle(i, lastChance)
		}
	}
	count := 0
	for i, u := range uses {
		alone := (i == 0 || uses[i-1].besideNext) && (i == len(bs)-1 || u.besideNext)
		if !u.headed && joined[i] == 0 && !alone {
			return 0, errUnplaced(u.sample)
		}
		if i == 0 || joined[i] != -1 && joined[i-1] != 1 {
			count++
		}
		bs[i].column = count - 1
	}
	return count, nil
}

// byPlace numbers a page's columns after those of an earlier page: by count if they are all there,
// and otherwise by the bands that have stayed in place. It reports whether most have moved.
func (bs bands) byPlace(rows []row, earlier bands, count int) (moved bool, err error) {
	uses := bs.usage(rows, false)
	stayed, complete := 0, len(bs) == count
	for i := range bs {
		bs[i].column = -1
		if at := earlier.aligned(bs[i].box); at >= 0 {
			bs[i].column = earlier[at].column
			stayed++
		}
		complete = complete && (uses[i].besideNext || i == len(bs)-1)
	}
	moved = 2*stayed <= len(bs)
	before := -1
	for i := range bs {
		switch {
		case complete:
			bs[i].column = i
		case moved:
			return moved, errOtherTable(rows[0][0])
		case bs[i].column < 0:
			after := count
			if i+1 < len(bs) {
				after = bs[i+1].column
			}
			if after != before+2 {
				return moved, errUnplaced(uses[i].sample)
			}
			bs[i].column = before + 1
		case bs[i].column == before && uses[i-1].besideNext:
			return moved, errUnplaced(uses[i].sample)
		}
		before = bs[i].column
	}
	return moved, nil
}
