// Says which files each project matches, with the library that Atlantis uses or by Burrito's rule.
package main

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/patternmatcher"
)

type project struct {
	Dir      string
	Patterns []string
	Burrito  bool
}

func (p project) matcher() func(string) bool {
	if p.Burrito {
		needles := []string{p.Dir}
		for _, trigger := range p.Patterns {
			needles = append(needles, filepath.Join(p.Dir, "/"+trigger))
		}
		return func(file string) (found bool) {
			for _, needle := range needles {
				found = found || strings.Contains("/"+file, needle)
			}
			return found
		}
	}
	var rooted []string
	for _, written := range p.Patterns {
		pattern := strings.TrimSpace(written)
		excludes := strings.HasPrefix(pattern, "!")
		pattern = filepath.Join(p.Dir, strings.TrimPrefix(pattern, "!"))
		if excludes {
			pattern = "!" + pattern
		}
		rooted = append(rooted, pattern)
	}
	compiled, err := patternmatcher.New(rooted)
	if err != nil {
		log.Fatal(err)
	}
	return func(file string) bool {
		found, _ := compiled.MatchesOrParentMatches(file)
		return found
	}
}

func main() {
	var question struct {
		Projects []project
		Files    []string
	}
	if err := json.NewDecoder(os.Stdin).Decode(&question); err != nil {
		log.Fatal(err)
	}
	answer := [][]string{}
	for _, p := range question.Projects {
		matches, files := p.matcher(), []string{}
		for _, file := range question.Files {
			if matches(file) {
				files = append(files, file)
			}
		}
		answer = append(answer, files)
	}
	if err := json.NewEncoder(os.Stdout).Encode(answer); err != nil {
		log.Fatal(err)
	}
}
