package examples

import (
	"testing"

	"sluice/config"
)

func TestDefinitionsNameAnEmbeddedFile(t *testing.T) {
	document, err := Files.ReadFile("sluice.yaml")
	if err != nil {
		t.Fatal(err)
	}
	defs, err := config.Parse(document)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Files.ReadFile(defs.Datasets["customers"].Source.Path.Value); err != nil {
		t.Error(err)
	}
}
