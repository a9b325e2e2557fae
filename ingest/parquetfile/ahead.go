package parquetfile

import (
	"io"
	"slices"
)

// aheadBytes is about how much of a row group is fetched before it is needed.
const aheadBytes = 32 << 20

// ahead makes few reads of a file for which each is a round trip, and none outside the current row group.
type ahead struct {
	file    io.ReaderAt
	stretch int64
	spans   []span
}

// span is bytes that are read from start to end. data has those from at on.
type span struct {
	start, end, at int64
	data           []byte
}

// plan takes a small group in one read, and a large one a stretch of each column at a time.
func (a *ahead) plan(leaves []*leaf) {
	a.spans = nil
	all := span{start: leaves[0].offset}
	var used int64
	for _, l := range leaves {
		a.spans = append(a.spans, span{start: l.offset, end: l.end})
		all.start, all.end, used = min(all.start, l.offset), max(all.end, l.end), used+l.end-l.offset
	}
	if size := all.end - all.start; all.start >= 0 && size <= min(aheadBytes, 2*used) {
		a.spans = []span{all}
	}
	a.stretch = aheadBytes / int64(len(a.spans))
}

func (a *ahead) ReadAt(p []byte, offset int64) (int, error) {
	end := offset + int64(len(p))
	i := slices.IndexFunc(a.spans, func(s span) bool { return s.start <= offset && end <= s.end })
	if i < 0 || int64(len(p)) > a.stretch {
		return a.file.ReadAt(p, offset)
	}
	s := &a.spans[i]
	if offset < s.at || end > s.at+int64(len(s.data)) {
		from := offset
		if s.end-s.start <= a.stretch {
			from = s.start
		}
		data := make([]byte, min(a.stretch, s.end-from))
		if n, err := a.file.ReadAt(data, from); n < len(data) {
			return 0, err
		}
		s.at, s.data = from, data
	}
	return copy(p, s.data[offset-s.at:]), nil
}
