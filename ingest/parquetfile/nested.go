package parquetfile

import (
	"bytes"
	"fmt"

	"sluice/internal/column"
)

var errLevels = damaged("the parts of a list or map do not line up")

// assembler writes JSON from the slots of a field's leaves. Each method takes the repetition level
// that the next slots must have.
type assembler struct {
	out   []byte
	limit int
}

// appendNested adds the next row of a list or map, and returns its length, which is at most room.
func appendNested(v *column.Vector, n *node, room int) (int, error) {
	start := len(v.Data)
	a := assembler{out: column.Room(v.Data, 1024), limit: start + room}
	if err := a.field(n, 0); err != nil {
		return 0, err
	}
	if string(a.out[start:]) == "null" {
		v.AppendNull()
		return 0, nil
	}
	v.Data = a.out
	v.AppendBytes(nil)
	return len(a.out) - start, nil
}

// levelsAt returns the levels of the current slot.
func (l *leaf) levelsAt() (def, rep uint8, err error) {
	if err := l.load(); err != nil {
		return 0, 0, err
	}
	if l.defs != nil {
		def = l.defs[l.slot]
	}
	if l.reps != nil {
		rep = l.reps[l.slot]
	}
	return def, rep, nil
}

func (a *assembler) field(n *node, rep uint8) error {
	first := n.leaves[0]
	def, _, err := first.levelsAt()
	if err != nil {
		return err
	}
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	switch {
	case n.repeated && def == n.def-1:
		return a.absent(n, rep, brackets)
	case def < n.def:
		return a.absent(n, rep, "null")
	case !n.repeated:
		return a.value(n, rep)
	}
	a.out = append(a.out, brackets[0])
	for {
		if err := a.value(n, rep); err != nil {
			return err
		}
		if len(a.out) > a.limit {
			return fmt.Errorf("the row's lists and maps take more than %d MB", maxPage>>20)
		}
		if first.exhausted() {
			break
		}
		if _, rep, err = first.levelsAt(); err != nil {
			return err
		}
		if rep != n.rep {
			break
		}
		a.out = append(a.out, ',')
	}
	a.out = append(a.out, brackets[1])
	return nil
}

// absent passes the one slot that each leaf has for a null or an empty list.
func (a *assembler) absent(n *node, rep uint8, spelling string) error {
	for _, l := range n.leaves {
		def, got, err := l.levelsAt()
		if err != nil {
			return err
		}
		if def >= n.def || got != rep {
			return errLevels
		}
		l.slot++
	}
	a.out = append(a.out, spelling...)
	return nil
}

func (a *assembler) value(n *node, rep uint8) error {
	switch {
	case n.leaf != nil:
		return a.scalar(n.leaf, rep)
	case n.shape == wrapper:
		return a.field(n.children[0], rep)
	case n.shape == entry:
		start := len(a.out)
		if err := a.field(n.children[0], rep); err != nil {
			return err
		}
		if a.out[start] != '"' {
			a.out = column.AppendQuoted(a.out[:start], bytes.Clone(a.out[start:]))
		}
		a.out = append(a.out, ':')
		return a.field(n.children[1], rep)
	}
	separator := byte('{')
	for _, child := range n.children {
		a.out = append(column.AppendQuoted(append(a.out, separator), []byte(child.name)), ':')
		if err := a.field(child, rep); err != nil {
			return err
		}
		separator = ','
	}
	a.out = append(a.out, '}')
	return nil
}

func (a *assembler) scalar(l *leaf, rep uint8) error {
	if l.defs != nil && l.defs[l.slot] != l.maxDef || l.reps != nil && l.reps[l.slot] != rep {
		return errLevels
	}
	if l.scratch == nil {
		l.scratch = column.New(l.typ)
	}
	v := l.scratch
	*v = column.Vector{Type: l.typ, Ints: v.Ints[:0], Floats: v.Floats[:0], Data: v.Data[:0], Offsets: append(v.Offsets[:0], 0)}
	if err := l.convert(v, l.take()); err != nil {
		return err
	}
	a.out = v.AppendJSON(a.out, 0)
	return nil
}
