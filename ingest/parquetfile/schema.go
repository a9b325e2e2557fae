package parquetfile

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"sluice/internal/column"
)

type shape uint8

const (
	record  shape = iota // an object of its children
	wrapper              // stands for its only child
	entry                // a map's key and value
)

// node is a field of the schema.
type node struct {
	name     string
	repeated bool
	def, rep uint8 // its levels when present
	shape    shape
	children []*node
	leaf     *leaf   // nil for a group
	leaves   []*leaf // at or below it
}

func (n *node) isFlat() bool { return n.leaf != nil && !n.repeated }

func (n *node) columnType() column.Type {
	if n.isFlat() {
		return n.leaf.typ
	}
	return column.Of(column.JSON)
}

type schema struct {
	leaves       []*leaf
	names        []string
	fields       []*node // one for each name
	flat, nested []int   // positions in fields

	unread []format.SchemaElement
}

func (s *schema) parse(elements []format.SchemaElement) error {
	if len(elements) < 2 {
		return errors.New("the Parquet file has no columns")
	}
	root := &node{}
	s.unread = elements[1:]
	if err := s.parseChildren(root, int(elements[0].NumChildren.V), "", 1); err != nil {
		return err
	}
	if len(s.unread) > 0 {
		return damaged("its schema has stray fields")
	}
	s.flatten(root, "")
	return nil
}

func (s *schema) parseChildren(parent *node, count int, prefix string, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the Parquet file nests fields more than %d deep", maxDepth)
	}
	if count <= 0 {
		return damaged("its schema has an empty group")
	}
	first := len(s.leaves)
	for range count {
		if len(s.unread) == 0 || !utf8.ValidString(s.unread[0].Name) {
			return damaged("its schema cannot be read")
		}
		e := &s.unread[0]
		s.unread = s.unread[1:]
		n := &node{name: e.Name, def: parent.def, rep: parent.rep, repeated: e.RepetitionType.V == format.Repeated}
		if e.RepetitionType.V != format.Required {
			n.def++
		}
		if n.repeated {
			n.rep++
		}
		if err := s.parseField(n, e, prefix+e.Name, depth); err != nil {
			return err
		}
		parent.children = append(parent.children, n)
	}
	parent.leaves = s.leaves[first:]
	return nil
}

func (s *schema) parseField(n *node, e *format.SchemaElement, path string, depth int) error {
	if len(path) > 4096 {
		return errors.New("a column's name is longer than 4096 bytes")
	}
	if e.NumChildren.V > 0 || !e.Type.Valid {
		if err := s.parseChildren(n, int(e.NumChildren.V), path+".", depth+1); err != nil {
			return err
		}
		n.setShape(logicalType(e))
		return nil
	}
	if len(s.leaves) == maxColumns {
		return fmt.Errorf("the Parquet file has more than %d columns", maxColumns)
	}
	l := &leaf{path: path, maxDef: n.def, maxRep: n.rep, physical: e.Type.V, width: widthOf(e)}
	if t, ok := logicalType(e).(*format.IntType); ok {
		l.unsigned = !t.IsSigned
	}
	if l.typ, l.convert = conversion(e, l.width); l.convert == nil {
		return damaged("column %q has an impossible type", path)
	}
	n.leaf, n.leaves, s.leaves = l, []*leaf{l}, append(s.leaves, l)
	return nil
}

// setShape follows the format's rules for lists and maps, those for older writers included.
func (n *node) setShape(logical any) {
	inner := n.children[0]
	if len(n.children) != 1 || !inner.repeated {
		return
	}
	switch logical.(type) {
	case *format.ListType:
		n.shape = wrapper
		if len(inner.children) == 1 && inner.name != "array" && inner.name != n.name+"_tuple" {
			inner.shape = wrapper
		}
	case *format.MapType:
		n.shape = wrapper
		if len(inner.children) == 2 {
			inner.shape = entry
		}
	}
}

func (s *schema) flatten(group *node, prefix string) {
	for _, n := range group.children {
		switch {
		case n.isFlat():
			s.flat = append(s.flat, len(s.fields))
		case n.repeated || n.shape != record:
			s.nested = append(s.nested, len(s.fields))
		default:
			s.flatten(n, prefix+n.name+".")
			continue
		}
		s.names, s.fields = append(s.names, prefix+n.name), append(s.fields, n)
	}
}

// widthOf returns the bytes in a decoded value, or 0 if that varies.
func widthOf(e *format.SchemaElement) int {
	return map[format.Type]int{
		format.Boolean: 1, format.Int32: 4, format.Float: 4, format.Int64: 8, format.Double: 8, format.Int96: 12,
		format.FixedLenByteArray: int(e.TypeLength.V),
	}[e.Type.V]
}

// intervalType has no logical type of its own in the format.
type intervalType struct{}

var (
	millis = format.TimeUnit{Value: &format.MilliSeconds{}}
	micros = format.TimeUnit{Value: &format.MicroSeconds{}}

	convertedTypes = map[deprecated.ConvertedType]any{
		deprecated.UTF8: &format.StringType{}, deprecated.Enum: &format.EnumType{}, deprecated.Json: &format.JsonType{},
		deprecated.List: &format.ListType{}, deprecated.Map: &format.MapType{}, deprecated.MapKeyValue: &format.MapType{},
		deprecated.Date: &format.DateType{}, deprecated.Interval: intervalType{},
		deprecated.TimeMillis: &format.TimeType{Unit: millis}, deprecated.TimestampMillis: &format.TimestampType{Unit: millis},
		deprecated.TimeMicros: &format.TimeType{Unit: micros}, deprecated.TimestampMicros: &format.TimestampType{Unit: micros},
		deprecated.Uint32: &format.IntType{BitWidth: 32}, deprecated.Uint64: &format.IntType{BitWidth: 64},
	}
)

// logicalType returns a field's annotation, whichever way it was written, or nil.
func logicalType(e *format.SchemaElement) any {
	switch {
	case e.ConvertedType.Valid && e.ConvertedType.V == deprecated.Interval:
		return intervalType{}
	case e.LogicalType.Value != nil:
		return e.LogicalType.Value
	case !e.ConvertedType.Valid:
		return nil
	case e.ConvertedType.V == deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	}
	return convertedTypes[e.ConvertedType.V]
}
