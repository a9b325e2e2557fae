package config

// View is a list of steps over another table.
type View struct {
	Line      int
	From      Text
	Steps     []Step
	Paused    bool // auto_sync: false
	Hidden    []Text
	TimeLimit Duration // zero for the default; see RunLimit
}

// Step has exactly one of its fields set, besides Line.
type Step struct {
	Line      int
	Filter    *Text
	Set       []Pair // column, expression
	Select    []Text
	Drop      []Text
	Rename    []Pair // old, new
	Join      *Join
	Lookup    *Lookup
	Union     *Union
	SendTo    *SendTo
	Aggregate *Aggregate
	Dedupe    *Dedupe
	Sort      []Order
	Limit     *int64
	Window    *Window
	Explode   *Explode
	Unpivot   *Unpivot
	Pivot     *Pivot
	Check     *Check
}

// Pair is one entry of a mapping whose order matters.
type Pair struct {
	Name  Text
	Value Text
}

// The types of join.
const (
	JoinLeft  = "left"
	JoinInner = "inner"
	JoinRight = "right"
	JoinOuter = "outer"
)

// Join matches the current rows with another table's.
type Join struct {
	With       Text
	Type       string // never empty after reading
	Keys       []Key
	Columns    []Text // nil for all
	Prefix     string
	AllowEmpty bool
	MaxRows    int64 // zero for the usual guard
}

// Key is one condition of a match: Right equals Left, or lies within Range of it, or Left lies
// Between two right columns.
type Key struct {
	Left    Text
	Right   Text // empty with Between
	Range   *Range
	Between []Text // nil, or the start and the end
}

// Range is how far below and above the left value the right one may be.
type Range struct {
	Below, Above string // plain decimal numbers, not negative; "0" if not given; whole if there is a unit
	Unit         string // empty, or milliseconds, seconds, minutes, hours, days, weeks, months or years
}

// Lookup takes one value from the last matching row of another table.
type Lookup struct {
	With  Text
	Keys  []Key
	Value Text
	Into  Text   // never empty after reading: Value by default
	Type  string // empty, or a column type
}

// The ways to line up a union's columns, and the name that places the current rows.
const (
	ByName     = "name"
	ByPosition = "position"
	ByManual   = "manual"
	Self       = "self"
)

// Union puts other tables' rows after or before the current ones.
type Union struct {
	With       []Text // in output order; has Self exactly once after reading
	By         string // never empty after reading
	CommonOnly bool
	Map        []Mapping
}

// Mapping is one output column of a manual union.
type Mapping struct {
	Name    Text
	Sources []Text // one for each of With; an empty Value for null
}

// The ways to send rows to a dataset.
const (
	SendReplace = "replace"
	SendCombine = "combine"
	SendAddNew  = "add_new"
	SendArchive = "archive"
)

// SendTo copies the current rows to a dataset, and passes them on.
type SendTo struct {
	Dataset       Text
	Update        string // never empty after reading
	Keys          []Text // for archive, and required by it
	Columns       []Pair // from, to; nil for all
	Where         *Text
	IncludeHidden bool
	AtEnd         bool
}

// Aggregate gives one row for each group.
type Aggregate struct {
	By      []Text
	Columns []Pair // column, expression
}

// Order is one term of an ordering, such as "total desc nulls first".
type Order struct {
	By         Text // a column's name or an expression, without the words after it
	Descending bool
	NullsFirst bool
}

// Dedupe keeps one row for each value of its keys.
type Dedupe struct {
	Keys     []Text // nil for all columns
	KeepLast bool
	OrderBy  []Order
}

// Window adds columns that depend on the other rows of a partition.
type Window struct {
	PartitionBy []Text
	OrderBy     []Order
	Columns     []Pair // column, expression
}

// Explode gives a row for each element of a JSON array.
type Explode struct {
	Column    Text
	Into      Text   // never empty after reading: Column by default
	Type      string // empty for json, or a column type
	Position  Text   // empty, or a new column for the element's place, from 1
	KeepEmpty bool
}

// Unpivot turns columns into rows.
type Unpivot struct {
	Columns   []Text
	Name      Text // never empty after reading: "name" by default
	Value     Text // likewise: "value"
	KeepNulls bool
}

// Pivot turns rows into columns.
type Pivot struct {
	By     []Text
	Column Text
	Values []Text // of Column; each gives a column of that name
	Value  Text   // an expression over aggregates
}

// What a check does with a row that fails it.
const (
	CheckFail = "fail"
	CheckWarn = "warn"
	CheckDrop = "drop"
)

// Check tests each row.
type Check struct {
	Expr   Text
	OnFail string // never empty after reading
}
