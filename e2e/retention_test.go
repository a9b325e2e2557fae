package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"sluice/internal/wire"
)

func (s server) retain(dataset string, dryRun bool) wire.RetentionRun {
	s.t.Helper()
	run, err := s.RunRetention(s.t.Context(), dataset, dryRun)
	check(s.t, err)
	return run
}

// retaining defines the dataset d with a policy that runs only when it is asked to.
func retaining(policy string) string {
	return "datasets: {d: {retention: {paused: true, " + policy + "}}}\n"
}

func wantReasons(t *testing.T, decisions []wire.Decision, reasons map[int64]string) {
	t.Helper()
	equal(t, "number of "+encode(t, decisions), len(decisions), len(reasons))
	for _, d := range decisions {
		if reasons[d.ID] == "" || !strings.Contains(d.Reason, reasons[d.ID]) {
			t.Fatalf("batch %d: got %q, want %q", d.ID, d.Reason, reasons[d.ID])
		}
	}
}

func TestRetentionSelectsByAgeCountAndCondition(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/d/retention/run", ""), http.StatusUnprocessableEntity, "no retention policy")
	s.uploadEach("d", 1, 4)
	s.apply(retaining("max_age: 1s"))
	eventually(t, func() string { return unless(len(s.retain("d", true).Batches) == 4, "not all are a second old") })
	for _, c := range []struct {
		policy, summary string
		goes, stays     map[int64]string
	}{
		{"max_age: 1d", "Deletes batches older than 1 day", nil, map[int64]string{1: "not older", 2: "not older", 3: "not older", 4: "not older"}},
		{"max_age: 1s", "Deletes batches older than 1 second", map[int64]string{1: "older than 1 second", 2: "older", 3: "older", 4: "older"}, nil},
		{"keep_last: 3, action: suspend", "Suspends batches beyond the newest 3",
			map[int64]string{1: "not among the newest 3"}, map[int64]string{2: "is among", 3: "is among", 4: "is among"}},
		{`where: "name in ('2.csv', '4.csv') and row_count = 1 and date < now() and source = 'upload'"`, "Deletes batches where name in",
			map[int64]string{2: "condition holds", 4: "condition holds"}, map[int64]string{1: "does not hold", 3: "does not hold"}},
		{`max_age: 1s, keep_last: 1, where: "name <> '2.csv'"`, "Deletes batches older than 1 second and beyond the newest 1 and where name <> '2.csv'",
			map[int64]string{1: "older", 3: "not among the newest 1, and the condition holds"}, map[int64]string{2: "does not hold", 4: "is among"}},
	} {
		warnings := strings.Join(s.apply(retaining(c.policy)).Warnings, "\n")
		if equal(t, "warned of "+c.policy, warnings != "", len(c.goes) > 0); warnings != "" {
			contains(t, warnings, `dataset "d"`, fmt.Sprintf("%d of its 4 batches", len(c.goes)))
		}
		before := s.state()
		run := s.retain("d", true)
		wantReasons(t, run.Batches, c.goes)
		wantReasons(t, run.Kept, c.stays)
		contains(t, run.Summary, c.summary)
		equal(t, "the table's summary", s.table("d").Retention, run.Summary)
		equal(t, "after a dry run", s.state(), before)
	}
	contains(t, words(s.run("retention", "d", "--all")), "next run paused", "keep the condition does not hold", "would delete 2 batches of d (2 rows)")
	contains(t, s.run("retention", "run", "d", "--dry-run"), "would delete 2 batches")
	contains(t, s.run("retention", "run", "d"), "deleted 2 batches of d")
	s.wantCSV("d", "id", "2", "4")
	contains(t, s.run("retention", "run", "d"), "selects no batch")

	s.apply(retaining("keep_last: 1, action: suspend"))
	equal(t, "action", s.retain("d", false).Batches[0].Action, "suspend")
	equal(t, "states", s.states("d"), "2:suspended 4:active")
	s.wantCSV("d", "id", "4")
	wantReasons(t, s.retain("d", false).Batches, nil)
	s.change("d", "unsuspend", 2)
	s.wantCSV("d", "id", "2", "4")
}

const dailyTotals = `
views:
  positive: {from: d, steps: [{filter: n > 0}]}
  daily:
    from: positive
    steps: [{aggregate: {by: [day], columns: {n: sum(n)}}}, {send_to: {dataset: archived, update: archive, keys: [day]}}]
`

func TestRetentionReachesViewsButNotAnArchive(t *testing.T) {
	t.Parallel()
	for _, action := range []string{"delete", "suspend"} {
		for _, approval := range []bool{false, true} {
			t.Run(fmt.Sprint(action, " with approval ", approval), func(t *testing.T) {
				t.Parallel()
				s := serve(t, retaining(fmt.Sprintf("keep_last: 2, action: %s, approval: %t", action, approval))+dailyTotals)
				for _, row := range []string{"mon,1", "tue,2", "tue,4", "wed,8"} {
					s.upload("d", "a.csv", "day,n\n"+row+"\n")
				}
				if printed := s.run("retention", "run", "d"); approval {
					contains(t, printed, "asked for approval to "+action+" 2 batches")
					equal(t, "states", s.states("d"), "1:pending_delete 2:pending_delete 3:active 4:active")
					contains(t, strings.Join(s.table("d").Warnings, " "), "approval of retention: 2")
					s.wantCSV("daily", "day,n", "mon,1", "tue,6", "wed,8")
					s.run("batches", action, "d", "1", "2")
				}
				equal(t, "states", s.states("d"), map[string]string{"suspend": "1:suspended 2:suspended "}[action]+"3:active 4:active")
				s.wantCSV("daily", "day,n", "tue,4", "wed,8")
				equal(t, "the archive", s.sortedLines("archived"), []string{"day,n", "mon,1", "tue,6", "wed,8"})
				s.change("d", "delete", 4) // by a person, which an archive follows
				equal(t, "the archive", s.sortedLines("archived"), []string{"day,n", "mon,1", "tue,6"})
				s.verifyViews()
			})
		}
	}
}

func TestRetentionSparesCurrentRows(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets:
  whole: {update: replace, retention: {paused: true, where: row_count >= 0}}
  merged: {update: merge, primary_key: [id], delete_when: gone, retention: {paused: true, where: row_count >= 0}}
  mirror: {retention: {paused: true, where: row_count >= 0}}
views: {v: {from: whole, steps: [{send_to: {dataset: mirror}}]}}`)
	s.uploadEach("whole", 1, 2)
	s.wait()
	for name, reason := range map[string]string{"whole": "replaced as a whole", "mirror": "current rows of the view v"} {
		contains(t, s.retain(name, true).Kept[0].Reason, reason)
		wantReasons(t, s.retain(name, false).Batches, nil)
		s.wantCSV(name, "id", "2")
	}

	// Batch 1 stays for key 1, so batch 3 must, or key 2 would come back.
	for _, rows := range []string{"1,false\n2,false", "3,false", "2,true", "3,false", "4,false", "4,true"} {
		s.upload("merged", "a.csv", "id,gone\n"+rows+"\n")
	}
	wantReasons(t, s.retain("merged", true).Kept, map[int64]string{1: "current rows", 3: "current rows", 4: "current rows"})
	s.retain("merged", false)
	equal(t, "states", s.states("merged"), "1:active 3:active 4:active")
	s.wantCSV("merged", "id,gone", "1,false", "3,false")
}

func (s server) automation(dataset string) wire.Automation {
	s.t.Helper()
	all, err := s.Automations(s.t.Context(), dataset)
	check(s.t, err)
	equal(s.t, "automations", len(all), 1)
	return all[0]
}

// awaitRun waits for the end of a scheduled run that starts after the call.
func (s server) awaitRun(dataset string) {
	s.t.Helper()
	now := time.Now()
	eventually(s.t, func() string {
		last := s.automation(dataset).LastRun
		return unless(last != nil && last.Started.After(now) && last.Finished != nil && last.Error == "", "the last run is %+v", last)
	})
}

func TestScheduledRetentionPausesAndResumes(t *testing.T) {
	t.Parallel()
	s := serve(t, `
datasets:
  d: {retention: {schedule: "@every 1s", keep_last: 1}}
  clock: {retention: {schedule: "@every 1s", keep_last: 1}}
  nightly: {retention: {schedule: "30 3 * * *", timezone: Asia/Tokyo, max_age: 90d}}`)
	nightly := s.automation("nightly")
	equal(t, "the next night's run", nightly.NextRun.Format("15:04"), "18:30")
	equal(t, "the last night's run", nightly.LastRun, nil)
	s.uploadEach("d", 1, 2)
	s.awaitRun("d")
	s.wantCSV("d", "id", "2")
	a := s.automation("d")
	equal(t, "the next run follows the last", a.NextRun.After(a.LastRun.Started), true)

	contains(t, words(s.run("automations", "pause", "d")), "retention @every 1s", "paused Deletes batches beyond the newest 1")
	check(t, s.Restart())
	s.uploadEach("d", 3, 3)
	s.awaitRun("clock")
	s.awaitRun("clock")
	s.wantCSV("d", "id", "2", "3")
	a = s.automation("d")
	equal(t, "paused, with a last run and no next", a.Paused && a.LastRun != nil && a.NextRun == nil, true)
	s.run("automations", "resume", "d", "retention")
	s.awaitRun("d")
	s.wantCSV("d", "id", "3")
	contains(t, words(s.run("history", "d")), "schedule +0 -1 retention deleted batch 2", "admin paused its retention", "admin resumed its retention")
	wantProblem(t, s.do(http.MethodPost, "/v1/datasets/d/automations/refresh/pause", ""), http.StatusNotFound, "no automation")
}

func TestDeclinedBatchComesUpOnlyWhenAPersonAsks(t *testing.T) {
	t.Parallel()
	s := serve(t, `datasets: {d: {retention: {schedule: "@every 1s", keep_last: 1, approval: true}}}`)
	s.uploadEach("d", 1, 2)
	s.awaitRun("d")
	equal(t, "asked", s.states("d"), "1:pending_delete 2:active")
	s.change("d", "unsuspend", 1)
	check(t, s.Restart())
	s.uploadEach("d", 3, 3)
	s.awaitRun("d")
	equal(t, "declined", s.states("d"), "1:active 2:pending_delete 3:active")
	s.retain("d", false)
	s.awaitRun("d")
	equal(t, "asked again", s.states("d"), "1:pending_delete 2:pending_delete 3:active")
	s.wantCSV("d", "id", "1", "2", "3")

	s.apply(`datasets: {d: {retention: {schedule: "@every 1s", keep_last: 2, approval: true}}}`)
	s.awaitRun("d")
	equal(t, "under a milder policy", s.states("d"), "1:pending_delete 2:active 3:active")
}

func TestBadRetentionIsRefused(t *testing.T) {
	t.Parallel()
	s := serve(t, "datasets: {d: {}}")
	before := s.state()
	for setting, cause := range map[string]string{
		`schedule: "0 0 30 2 *"`: "never",
		`schedule: "61 * * * *"`: "61",
		`schedule: "* * *"`:      "five",
		`schedule: "@every 0s"`:  "@every",
		`timezone: Mars/Base`:    "Mars/Base",
		`max_age: 3m`:            "mo",
		`max_age: 90`:            "unit",
		`max_age: -1d`:           "-1d",
		`where: names = 'a'`:     `"name"`,
		`where: row_count + 1`:   "must be boolean",
		`where: name =`:          "where",
		`action: purge`:          "suspend",
	} {
		s.wantApplyRefused("datasets:\n  d:\n    retention:\n      keep_last: 1\n      "+setting+"\n", "line 5", cause)
	}
	s.wantApplyRefused("datasets:\n  d:\n    retention: {action: delete}\n", "line 3", "max_age")
	equal(t, "afterwards", s.state(), before)
}
