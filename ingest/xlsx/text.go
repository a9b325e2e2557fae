package xlsx

import (
	"bytes"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// appendDecoded appends XML text with its line ends made \n and, if asked, its entities replaced.
func appendDecoded(dst, raw []byte, entities bool) []byte {
	done := 0
	for i, c := range raw {
		if c > '&' || i < done {
			continue
		}
		if c == '\r' {
			dst, done = append(dst, raw[done:i]...), i+1
			if done == len(raw) || raw[done] != '\n' {
				dst = append(dst, '\n')
			}
		} else if c == '&' && entities {
			if r, n := entity(raw[i:]); n > 0 {
				dst, done = utf8.AppendRune(append(dst, raw[done:i]...), r), i+n
			}
		}
	}
	return append(dst, raw[done:]...)
}

var namedEntities = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

// entity returns the character for the entity at the start of b and its length, or 0 if it is none.
func entity(b []byte) (rune, int) {
	name, _, found := bytes.Cut(b[1:min(len(b), 32)], []byte(";"))
	if !found {
		return 0, 0
	}
	if r, ok := namedEntities[string(name)]; ok {
		return r, len(name) + 2
	}
	digits, numeric := bytes.CutPrefix(name, []byte("#"))
	base := 10
	if hex, ok := bytes.CutPrefix(digits, []byte("x")); ok {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(string(digits), base, 21)
	if !numeric || err != nil {
		return 0, 0
	}
	return rune(code), len(name) + 2
}

const escapeLength = len("_x000D_")

// escaped returns the UTF-16 unit that _xHHHH_ at the start of b stands for.
func escaped(b []byte) (rune, bool) {
	if len(b) < escapeLength || b[0] != '_' || b[1] != 'x' || b[6] != '_' {
		return 0, false
	}
	code, err := strconv.ParseUint(string(b[2:6]), 16, 16)
	return rune(code), err == nil
}

// unescape replaces each _xHHHH_ in b[from:], in place.
func unescape(b []byte, from int) []byte {
	if !bytes.Contains(b[from:], []byte("_x")) {
		return b
	}
	out := b[:from]
	for i := from; i < len(b); {
		r, ok := escaped(b[i:])
		if !ok {
			out, i = append(out, b[i]), i+1
			continue
		}
		i += escapeLength
		if low, ok := escaped(b[i:]); ok && utf16.DecodeRune(r, low) != utf8.RuneError {
			r, i = utf16.DecodeRune(r, low), i+escapeLength
		}
		out = utf8.AppendRune(out, r)
	}
	return out
}

// appendString appends the string item just opened: its text or its runs, without phonetic guides.
func (s *scanner) appendString(dst []byte) []byte {
	inRun := false
	for depth := s.depth; s.descendant(depth); {
		if s.depth == depth+1 {
			inRun = s.is("r")
		}
		if s.is("t") && (s.depth == depth+1 || inRun) {
			dst = unescape(s.appendText(dst), len(dst))
		}
	}
	return dst
}

var errEncoding = damaged("its text is not UTF-8")

const (
	largestStrings = 256 << 20
	stringBlock    = 4 * largestCell
	// stringOverhead covers a string's entry in ends while that grows.
	stringOverhead = 10
)

// sharedStrings packs strings into blocks, so that growing copies none of them.
type sharedStrings struct {
	blocks [][]byte
	ends   []uint32 // block × stringBlock + offset
}

func (t *sharedStrings) read(s *scanner) {
	var item []byte
	for s.descendant(0) {
		if !s.is("si") {
			continue
		}
		if item = s.appendString(item[:0]); !utf8.Valid(item) {
			s.fail(errEncoding)
		}
		if s.err == nil {
			s.fail(t.add(item))
		}
	}
}

func (t *sharedStrings) add(item []byte) error {
	last := len(t.blocks) - 1
	if last < 0 {
		t.blocks, last = [][]byte{nil}, 0 // most workbooks need only a little
	} else if len(t.blocks[last])+len(item) >= stringBlock {
		t.blocks, last = append(t.blocks, make([]byte, 0, stringBlock)), last+1
	}
	if len(t.blocks)*stringBlock+len(t.ends)*stringOverhead > largestStrings {
		return refuse("the workbook holds over %d MiB of distinct text; save the tab as CSV", largestStrings>>20)
	}
	t.blocks[last] = append(t.blocks[last], item...)
	t.ends = append(t.ends, uint32(last*stringBlock+len(t.blocks[last])))
	return nil
}

func (t *sharedStrings) get(i int) []byte {
	block, start, stop := t.ends[i]/stringBlock, uint32(0), t.ends[i]%stringBlock
	if i > 0 && t.ends[i-1]/stringBlock == block {
		start = t.ends[i-1] % stringBlock
	}
	return t.blocks[block][start:stop:stop]
}
