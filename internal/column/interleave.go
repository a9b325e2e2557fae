package column

// Pick is one row of one of several frames.
type Pick struct{ Frame, Row int32 }

// Interleave copies the picked rows of frames, which have one shape, a column at a time.
func Interleave(frames []Frame, picks []Pick) Frame {
	return byColumn(frames, len(picks), func(sources []*Vector) *Vector { return interleave(sources, picks) })
}

// byColumn makes a frame of so many rows, each of whose vectors comes from its like in every one of frames.
func byColumn(frames []Frame, rows int, join func([]*Vector) *Vector) Frame {
	all := make([][]*Vector, len(frames))
	for i, f := range frames {
		all[i] = f.Vectors()
	}
	out, sources := make([]*Vector, len(all[0])), make([]*Vector, len(frames))
	for c, first := range all[0] {
		if first == nil {
			continue
		}
		for i := range sources {
			sources[i] = all[i][c]
		}
		out[c] = join(sources)
	}
	width := len(frames[0].Columns)
	return Frame{Len: rows, Columns: out[:width:width], Key: out[width:]}
}

func interleave(sources []*Vector, picks []Pick) *Vector {
	v := New(sources[0].Type)
	for _, s := range sources {
		if s.Nulls != nil && v.Nulls == nil {
			v.Nulls = make([]bool, len(picks))
		}
		if s.High != nil && v.High == nil {
			v.High = make([]int64, len(picks))
		}
	}
	for i := 0; i < len(v.Nulls); i++ {
		v.Nulls[i] = sources[picks[i].Frame].IsNull(int(picks[i].Row))
	}
	for i := 0; i < len(v.High); i++ {
		v.High[i] = sources[picks[i].Frame].Exact(int(picks[i].Row)).Hi
	}
	switch v.Len = len(picks); {
	case v.Type.IsBytes():
		v.Offsets = make([]int, len(picks)+1)
		for i, p := range picks {
			if !v.IsNull(i) {
				text := sources[p.Frame].Bytes(int(p.Row))
				v.Data = append(Room(v.Data, len(text)), text...)
			}
			v.Offsets[i+1] = len(v.Data)
		}
	case v.Type.Kind == Double:
		v.Floats = make([]float64, len(picks))
		for i, p := range picks {
			v.Floats[i] = sources[p.Frame].Floats[p.Row]
		}
	default:
		v.Ints = make([]int64, len(picks))
		for i, p := range picks {
			v.Ints[i] = sources[p.Frame].Ints[p.Row]
		}
	}
	return v
}
