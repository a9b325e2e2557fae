package ingest

import "encoding/binary"

// A lead is the text from the end of one value, or from an object's start, up to the next value.
// Rows mostly repeat their keys, and a lead that was checked once need only be compared.
type lead struct {
	text        []byte
	lines       int
	words, mask [2]uint64 // of its first 16 bytes
}

// leadFrom returns the lead from a place and line up to the scanner, which has just passed a colon.
func (s *jsonScanner) leadFrom(at, line int) (l lead) {
	s.accept(' ')
	l.text, l.lines = s.data[at:s.at], s.line-line
	for i := range l.words {
		l.words[i], l.mask[i] = wordAt(l.text, 8*i), 1<<(8*max(len(l.text)-8*i, 0))-1
	}
	return l
}

// startsAt may be wrongly false near the end of data.
func (l *lead) startsAt(data []byte, at int) bool {
	rest := data[at:]
	return len(rest) >= 16 && len(l.text) > 0 &&
		(binary.LittleEndian.Uint64(rest)&l.mask[0]^l.words[0])|(binary.LittleEndian.Uint64(rest[8:])&l.mask[1]^l.words[1]) == 0 &&
		(len(l.text) <= 16 || len(rest) >= len(l.text) && string(rest[:len(l.text)]) == string(l.text))
}

// plainLeadEnd returns the place after a comma, a key and a colon with no space or escape among them, or 0.
func plainLeadEnd(data []byte, at int) int {
	if uint16(wordAt(data, at)) != ','|'"'<<8 {
		return 0
	}
	at += 2
	for plain := 8; plain == 8; at += plain {
		plain = plainText(wordAt(data, at))
	}
	if uint16(wordAt(data, at)) != '"'|':'<<8 {
		return 0
	}
	return at + 2
}

// leads are those of an object's members, in order.
type leads []lead

func (l *leads) set(n int, next lead) {
	const most = 4096
	if n < len(*l) {
		(*l)[n] = next
	} else if n < most {
		*l = append(*l, next)
	}
}
