package expr

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for hosts that have no zone files
)

var bindTimeZone = typed(func(name string, args []*node) (*node, error) {
	zoneOf, err := prepare(args, 1, loadZone)
	return apply(name, timestampType, intRows(func(r row) (int64, error) {
		zone, err := zoneOf(r)
		if err != nil {
			return 0, err
		}
		_, offset := time.UnixMicro(r.int(0)).In(zone).Zone()
		micros := r.int(0) + int64(offset)*microsPerSecond
		return micros, checkTime(micros)
	}), args...), err
}, timestampType, textType).bind

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "UTC") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	// The host's own zone would make the answer depend on where a view runs.
	if err != nil || name == "" || name == "Local" || name == "localtime" {
		return nil, fmt.Errorf("unknown time zone %q; use a name such as Europe/Berlin", clip(name))
	}
	return zone, nil
}
