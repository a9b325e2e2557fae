package pipeline

import "sluice/internal/column"

// pairs gathers left rows of one frame with their right rows, and emits them joined.
type pairs struct {
	*joiner
	left          column.Frame
	lefts, rights []int32
	repeats       bool // a left row comes twice
	removed       bool
	out           emitter
	err           error
}

func (j *joiner) newPairs(left column.Frame, removed bool, out emitter) *pairs {
	return &pairs{joiner: j, left: left, removed: removed, out: out, lefts: make([]int32, 0, left.Len), rights: make([]int32, 0, left.Len)}
}

func (p *pairs) add(left int, right int32) {
	if j := p.joiner; j.keepRight && right >= 0 {
		if alone := j.partners[right] == 0; right < j.rights.born && (alone || p.removed && j.partners[right] == 1) {
			if _, noted := j.wasAlone[right]; !noted {
				j.wasAlone[right] = alone
			}
		}
		j.partners[right] += sign(p.removed)
	}
	if n := len(p.lefts); n > 0 && p.lefts[n-1] == int32(left) {
		if p.repeats = true; n >= frameRows {
			p.err = p.flush()
		}
	}
	p.lefts, p.rights = append(p.lefts, int32(left)), append(p.rights, right)
}

// addSole adds left rows from one on, for as long as each key has one right row and nothing more is to be
// done for it. It returns the row at which it stopped.
func (p *pairs) addSole(keys []int32, row int) int {
	j := p.joiner
	if len(j.spans) > 0 || j.keepRight || p.removed {
		return row
	}
	lefts, rights, heads := p.lefts, p.rights, j.rights.groups.heads
	for ; row < len(keys) && keys[row] >= 0 && heads[keys[row]] >= 0; row++ {
		lefts, rights = append(lefts, int32(row)), append(rights, heads[keys[row]])
	}
	p.lefts, p.rights = lefts, rights
	return row
}

func (p *pairs) flush() error {
	lefts, rights := p.lefts, p.rights
	if p.lefts, p.rights = nil, nil; p.err != nil || p.out == nil || len(lefts) == 0 {
		return p.err
	}
	left := p.left
	if p.repeats || len(lefts) < left.Len {
		left = left.Take(lefts)
	}
	f, err := p.combine(p.step, left, p.rightRows(len(rights)).Take(rights))
	if err != nil {
		return err
	}
	return p.out(f, p.removed)
}

// rightRows returns the right rows, of which some are about to be taken. Once a run has taken more than there
// are, their repeated text is given a dictionary, which later steps and files then need not find again.
func (j *joiner) rightRows(taking int) column.Frame {
	if j.paired += taking; j.paired < max(j.rights.rows.Len, frameRows) {
		return j.rights.rows
	}
	if j.coded.Len == 0 {
		j.coded = j.rights.rows.Coded()
	}
	return j.coded
}

// emitUnmatchedRights puts right the rows that came, went, or gained or lost their partners.
func (j *joiner) emitUnmatchedRights(out emitter) error {
	var removed, added []int32
	for _, row := range j.rights.dying {
		if _, noted := j.wasAlone[row]; !noted {
			j.wasAlone[row] = j.partners[row] == 0
		}
	}
	for row, was := range j.wasAlone {
		if is := j.rights.inNew(row) && j.partners[row] == 0; was && !is {
			removed = append(removed, row)
		} else if is && !was {
			added = append(added, row)
		}
	}
	for row := j.rights.born; int(row) < j.rights.rows.Len; row++ {
		if j.partners[row] == 0 {
			added = append(added, row)
		}
	}
	shape := func(right column.Frame) (column.Frame, error) {
		return j.combine(j.step, j.step.inputs[0].nulls(right.Len), right)
	}
	if err := j.rights.emit(removed, true, shape, out); err != nil {
		return err
	}
	return j.rights.emit(added, false, shape, out)
}
