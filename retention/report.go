package retention

import (
	"fmt"
	"strconv"
	"strings"

	"sluice/config"
	"sluice/internal/wire"
)

// Report returns a plan as users get it.
func Report(policy config.Retention, plan []Decision, dryRun bool) wire.RetentionRun {
	out := wire.RetentionRun{Summary: Summary(policy), DryRun: dryRun, Batches: []wire.Decision{}, Kept: []wire.Decision{}}
	for _, d := range plan {
		line := wire.Decision{ID: d.ID, Name: d.Name, Date: d.Date, RowCount: d.IDs.Count(), Action: "keep", Reason: d.Reason}
		if d.Goes {
			line.Action, line.Approval = actionOf(policy), policy.Approval
			out.Batches = append(out.Batches, line)
		} else if dryRun {
			out.Kept = append(out.Kept, line)
		}
	}
	return out
}

// Forecast says in one line what a plan would remove, or is empty if nothing.
func Forecast(policy config.Retention, plan []Decision) string {
	const listed = 10
	going := Report(policy, plan, false).Batches
	if len(going) == 0 {
		return ""
	}
	var ids []string
	var rows int64
	for i, d := range going {
		if rows += d.RowCount; i < listed {
			ids = append(ids, strconv.FormatInt(d.ID, 10))
		} else if i == listed {
			ids = append(ids, "…")
		}
	}
	action := actionOf(policy)
	if policy.Approval {
		action = "ask to " + action
	}
	return fmt.Sprintf("the next retention run would %s %d of its %d batches (%s); rows: %d", action, len(going), len(plan), strings.Join(ids, ", "), rows)
}
