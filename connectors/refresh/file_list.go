package refresh

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"sluice/config"
	"sluice/connectors"
)

// listFiles sorts by name. It leaves out those of a pattern's files that are empty, hidden, or named
// as still being written.
func listFiles(ctx context.Context, reader connectors.FileReader, source config.Source) ([]connectors.File, error) {
	files, err := reader.Files(ctx, source)
	if err != nil || !source.IsPattern() {
		return files, err
	}
	pattern := strings.Split(source.Glob(), "/")
	files = slices.DeleteFunc(files, func(f connectors.File) bool { return f.Size == 0 || provisional(f.Name, pattern) })
	slices.SortFunc(files, func(a, b connectors.File) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

var provisionalEndings = []string{".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload", ".download", ".uploading", ".inprogress", "._copying_", "~"}

// provisional goes by the name. As in a shell, only a dot in the pattern matches one that starts a name.
func provisional(name string, pattern []string) bool {
	base := strings.ToLower(path.Base(name))
	for _, part := range slices.Backward(pattern) {
		if strings.HasPrefix(path.Base(name), ".") && !strings.HasPrefix(part, ".") {
			return true
		}
		name = path.Dir(name)
	}
	return strings.HasPrefix(base, "~$") || slices.ContainsFunc(provisionalEndings, func(ending string) bool { return strings.HasSuffix(base, ending) })
}

// label is a file's name as the log can hold it. Names that are not UTF-8 stay apart.
func label(f connectors.File) string {
	if strings.ToValidUTF8(f.Name, "") == f.Name {
		return f.Name
	}
	quoted := fmt.Sprintf("%q", f.Name)
	return quoted[1 : len(quoted)-1]
}

func labels(files []connectors.File) map[string]bool {
	names := make(map[string]bool, len(files))
	for _, f := range files {
		names[label(f)] = true
	}
	return names
}

// fingerprint is what a dataset keeps of a file that it has read. The stamp spares downloading it,
// and the hash of its content spares landing one that was only touched. Either may be empty.
type fingerprint struct{ hash, stamp string }

func (f fingerprint) String() string { return f.hash + "@" + f.stamp }

func parseFingerprint(text string) (f fingerprint) {
	f.hash, f.stamp, _ = strings.Cut(text, "@")
	return f
}

// stamp is empty if a listing cannot show that the file has changed.
func stamp(f connectors.File) string {
	if f.Modified.IsZero() && f.Version == "" {
		return ""
	}
	return fmt.Sprintf("%016x", xxh3.HashString(fmt.Sprintf("%d %d.%d %s", f.Size, f.Modified.Unix(), f.Modified.Nanosecond(), f.Version)))
}

// changed returns the files that may not be as they were read.
func changed(read map[string]string, listed []connectors.File) (files []connectors.File) {
	for _, f := range listed {
		if now := stamp(f); now == "" || now != parseFingerprint(read[label(f)]).stamp {
			files = append(files, f)
		}
	}
	return files
}

// absent returns an empty fingerprint, which stands for none, for each file that was read and is not listed.
func absent(read map[string]string, listed []connectors.File) map[string]string {
	names, gone := labels(listed), map[string]string{}
	for name, fingerprint := range read {
		if fingerprint != "" && !names[name] {
			gone[name] = ""
		}
	}
	return gone
}

// skew is how far a server's clock may be behind before a fresh file passes for an old one.
const skew = 5 * time.Minute

// patience returns how long to watch a file. That is also until its clock has ticked: a write within
// the same tick would leave its stamp as it is, and never be noticed.
func patience(f connectors.File, settle time.Duration) time.Duration {
	age, tick := time.Since(f.Modified), 20*time.Millisecond
	switch {
	case f.Modified.IsZero():
		return settle
	case age > settle+skew:
		return 0
	case f.Version != "":
		return settle
	case f.Modified.Nanosecond() == 0:
		tick += time.Second
	}
	return max(settle, tick-max(age, 0))
}

// settled waits once for all the files, and returns those before the first that has changed meanwhile.
func settled(ctx context.Context, reader connectors.FileReader, source config.Source, files []connectors.File) ([]connectors.File, error) {
	var wait time.Duration
	for _, f := range files {
		wait = max(wait, patience(f, reader.Settle()))
	}
	if wait == 0 {
		return files, nil
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	listed, err := listFiles(ctx, reader, source)
	if err != nil {
		return nil, err
	}
	stamps := make(map[string]string, len(listed))
	for _, f := range listed {
		stamps[f.Name] = stamp(f)
	}
	for i, f := range files {
		if now, found := stamps[f.Name]; !found || now != stamp(f) {
			return files[:i], nil
		}
	}
	return files, nil
}
