package schedule

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"sluice/internal/store"
)

func TestInterruptions(t *testing.T) {
	simulate(t, "a stopped run is redone at the next start", func(w *world) {
		w.work = firstTakes(time.Hour)
		p := w.start(w.job("@hourly"))
		pass(70 * time.Minute)
		p.Stop()
		pass(10 * time.Minute)
		w.start(w.job("@hourly"))
		pass(time.Hour)
		w.expect("01:00 01:20 02:00")
	})
	simulate(t, "a run that is slow to stop keeps its claim", func(w *world) {
		w.work = func(_ context.Context, nth int) error { return firstTakes(10*time.Minute)(context.Background(), nth) }
		p := w.start(w.job("@hourly"))
		pass(time.Hour)
		w.start(w.job("@hourly"))
		p.Stop()
		pass(time.Hour)
		w.expect("01:00 02:00")
	})
	simulate(t, "a lost process is taken over", func(w *world) {
		w.work = firstTakes(time.Hour)
		p := w.start(w.job("@hourly"))
		pass(time.Hour)
		p.cutOff()
		w.start(w.job("@hourly"))
		w.start(w.job("@hourly"))
		pass(10 * time.Minute)
		p.reconnect()
		pass(time.Hour)
		w.expect("01:00 01:00:55 02:00")
	})
}

func TestOutages(t *testing.T) {
	simulate(t, "from before the job was stored", func(w *world) {
		p := w.start()
		p.cutOff()
		p.set(w.job("@hourly"))
		pass(150*time.Minute + time.Second/2)
		p.reconnect()
		pass(time.Hour)
		w.expect("02:30:05 03:00")
	})
	simulate(t, "while a run ends", func(w *world) {
		w.work = firstTakes(20 * time.Second)
		p := w.start(w.job("@hourly"))
		pass(time.Hour)
		watcher := w.start(w.job("@hourly"))
		p.cutOff()
		watcher.cutOff()
		pass(10 * time.Minute)
		watcher.reconnect()
		pass(20 * time.Second)
		p.reconnect()
		pass(time.Hour)
		w.expect("01:00 02:00")
	})
	simulate(t, "a damaged record", func(w *world) {
		_ = w.memory.Put(w.Context(), folder+"0000000000000004.json", []byte("{"))
		w.start(w.job("@hourly"))
		pass(time.Hour)
		w.expect("01:00")
	})
}

// TestEveryStep fails, or freezes for hours, one process at each of its calls in turn.
func TestEveryStep(t *testing.T) {
	for _, fault := range []string{"fail", "freeze"} {
		for n, reached := int64(1), true; reached; n++ {
			simulate(t, fmt.Sprint(fault, n), func(w *world) {
				var count atomic.Int64
				p := w.start()
				p.setFault(func(string) error {
					if count.Add(1) != n {
						return nil
					} else if fault == "fail" {
						return store.ErrUnavailable
					}
					time.Sleep(150 * time.Minute)
					return nil
				})
				p.set(w.job("@hourly"))
				pass(time.Hour + time.Second/2)
				reached = count.Load() >= n
				if !reached {
					p.reconnect()
				}
				finished := len(w.runs()) == 1
				other := w.start(w.job("@hourly"))
				pass(4*time.Hour + time.Minute)

				got := strings.Join(w.runs(), " ")
				first, rest, _ := strings.Cut(got, " ")
				if fault == "freeze" && finished {
					rest = strings.TrimPrefix(rest, "01:00:55 ") // it froze before it could say that it had finished
				}
				if fault == "freeze" && !strings.HasPrefix(first, "01:") && n <= 3 {
					first, rest = "01:00", got // it froze before the job was stored
				}
				if !strings.HasPrefix(first, "01:00") || rest != "02:00 03:00 04:00 05:00" || w.status(other).Last.Error != "" {
					w.Errorf("ran at %s", got)
				}
			})
		}
	}
}

// The test's clock cannot jump, so these make the record look as it would after a jump.
func TestClockJumps(t *testing.T) {
	for jump, want := range map[time.Duration]string{-2 * time.Hour: "03:00 04:00", 5 * time.Hour: "00:00 01:00 02:00 03:00 04:00"} {
		simulate(t, jump.String(), func(w *world) {
			job := w.job("@hourly")
			before := record{timing: timingOf(job.Schedule)}.claimed("x", time.Now().Add(-jump)).ended(time.Now().Add(-jump), nil)
			if err := (journal{Store: &w.memory, Folder: folder}).Propose(w.Context(), before, nil); err != nil {
				w.Fatal(err)
			}
			w.start(job)
			pass(4 * time.Hour)
			w.expect(want)
		})
	}
}
