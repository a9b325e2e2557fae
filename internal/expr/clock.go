package expr

import (
	"time"

	"sluice/internal/column"
)

// CompileConditionAt is CompileCondition for what is evaluated once, not kept up: now(),
// current_timestamp, today() and current_date are constants. The date is that of now in UTC.
func CompileConditionAt(source string, columns column.Schema, now time.Time) (*Expr, error) {
	instant := constant(column.FromInts(timestampType, []int64{now.UnixMicro()}))
	date, err := castNow(instant, targetOf(dateType))
	if err != nil {
		return nil, err
	}
	t, err := parseWith(source, map[string]*node{"now": instant, "current_timestamp": instant, "today": date, "current_date": date})
	if err != nil {
		return nil, err
	}
	return asCondition(newBinder(source, columns, nil).compile(t))
}
