package schedule

import (
	"context"
	"time"

	"go.uber.org/zap"

	"sluice/internal/worker"
)

// attempt is a run in this process.
type attempt struct {
	cancel context.CancelFunc
	// fence cancels the run when its claim has gone too long without renewal. It is a timer of
	// its own because the runner may be stuck in a call to the store.
	fence *time.Timer
	done  chan struct{}
	// These two are set when done closes.
	finished time.Time
	err      error
}

func startAttempt(ctx context.Context, run func(context.Context) error, until time.Time, log *zap.Logger) *attempt {
	ctx, cancel := context.WithCancel(ctx)
	a := &attempt{cancel: cancel, fence: time.AfterFunc(time.Until(until), cancel), done: make(chan struct{})}
	go func() {
		defer close(a.done)
		defer cancel()
		defer a.fence.Stop()
		a.err = protect(ctx, run)
		a.finished = time.Now()
		if a.err != nil && ctx.Err() != nil {
			a.err = errInterrupted
		} else if a.err != nil {
			log.Warn("scheduled job failed") // without the error, which may quote users' data
		}
	}()
	return a
}

func protect(ctx context.Context, run func(context.Context) error) (err error) {
	defer worker.Recover(&err)
	return run(ctx)
}
