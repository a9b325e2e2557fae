package retention

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"sluice/config"
	"sluice/internal/dataset"
	"sluice/internal/table"
)

// Run is one run of a dataset's policy.
type Run struct {
	Dataset    *dataset.Dataset
	Definition config.Dataset // which has a policy
	// Sending reports whether a send_to step is still defined.
	Sending func(sender string) bool
	// Asked says that a person wants this run. It brings up again the batches that were declined.
	Asked bool
	// Archive names a view below whose archive has stopped. Until that runs again, nothing goes.
	Archive string
}

// Decision is what a run does with a batch.
type Decision struct {
	*table.Batch
	Goes   bool
	Reason string
}

// Plan decides on every batch of a version, oldest first, and changes nothing.
func (r Run) Plan(ctx context.Context, s *table.State) ([]Decision, error) {
	policy, now := *r.Definition.Retention, time.Now()
	batches := slices.Collect(s.Batches.All())
	matches, err := matching(policy, batches, now)
	if err != nil {
		return nil, err
	}
	plan := make([]Decision, len(batches))
	var going []*table.Batch
	var newer int64 // batches whose rows count
	for i, b := range slices.Backward(batches) {
		if plan[i] = r.decide(b, now, newer, matches[b.ID]); plan[i].Goes {
			going = append(going, b)
		}
		if b.Counts() {
			newer++
		}
	}
	if r.Definition.UpdateMethod() != config.UpdateMerge && s.Merge == nil {
		return plan, nil
	}
	current, err := r.Dataset.Current(ctx, s, going)
	for i, d := range plan {
		if current[d.ID] {
			plan[i] = Decision{d.Batch, false, "the merged dataset's current rows depend on it"}
		}
	}
	return plan, err
}

func (r Run) decide(b *table.Batch, now time.Time, newer int64, matches bool) Decision {
	policy := r.Definition.Retention
	keep := func(format string, args ...any) Decision { return Decision{b, false, fmt.Sprintf(format, args...)} }
	// A batch is as old as its newest row.
	arrived := b.Date
	if b.Grown.After(arrived) {
		arrived = b.Grown
	}
	switch {
	case b.State == table.Pending:
		return keep("it is held, and waits for a person")
	case b.State == table.Suspended && (policy.Approval || actionOf(*policy) == config.RetainSuspend):
		return keep("it is suspended already")
	case !policy.MaxAge.IsZero() && !arrived.Before(policy.MaxAge.Before(now)):
		return keep("it is not older than %s", policy.MaxAge.Words())
	case newer < policy.KeepLast:
		return keep("it is among the newest %d", policy.KeepLast)
	case policy.Where.Value != "" && !matches:
		return keep("the condition does not hold for it")
	case b.Counts() && r.Definition.UpdateMethod() == config.UpdateReplace:
		return keep("it holds the current rows of a dataset that is replaced as a whole")
	case b.Counts() && b.Mirror && r.Sending(b.Sender):
		return keep("it holds the current rows of the view %s", b.Name)
	case b.Counts() && r.Archive != "":
		return keep("the view %s has stopped, and could not archive it", r.Archive)
	case b.Declined && policy.Approval && !r.Asked:
		return keep("a person declined to let it go")
	}
	var reasons []string
	if !policy.MaxAge.IsZero() {
		reasons = append(reasons, fmt.Sprintf("it is older than %s (it arrived %s)", policy.MaxAge.Words(), arrived.UTC().Format(time.RFC3339)))
	}
	if policy.KeepLast > 0 {
		reasons = append(reasons, fmt.Sprintf("it is not among the newest %d", policy.KeepLast))
	}
	if matches {
		reasons = append(reasons, "the condition holds for it")
	}
	if b.Declined && policy.Approval {
		reasons[len(reasons)-1] += " (it was declined, so scheduled runs pass over it)"
	}
	return Decision{b, true, strings.Join(reasons, ", and ")}
}

// Do carries the policy out, and returns the plan that it followed.
func (r Run) Do(ctx context.Context) (plan []Decision, err error) {
	policy := *r.Definition.Retention
	err = r.Dataset.Retain(ctx, func(s *table.State) (v dataset.Verdict, err error) {
		plan, err = r.Plan(ctx, s)
		for _, d := range plan {
			switch {
			case !d.Goes && d.State == table.PendingDelete:
				v.Spare = append(v.Spare, d.Batch)
			case !d.Goes:
			case policy.Approval && d.State != table.PendingDelete:
				v.Ask = append(v.Ask, d.Batch)
			case policy.Approval:
			case actionOf(policy) == config.RetainSuspend:
				v.Suspend = append(v.Suspend, d.Batch)
			default:
				v.Delete = append(v.Delete, d.Batch)
			}
		}
		return v, err
	})
	return plan, err
}
