package simcmd

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rollsim/rollsim/reports"
	"github.com/rollsim/rollsim/scenarios"
)

func newMergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge RESULT...",
		Short: "Join the results of shards",
		Long: `Join the JSON results of shards into the result that one machine would have given.

A result is a file, or a folder of *.json files. Every shard must be there once,
whole, and from the same version, scenarios and flags.`,
		Example: `  sim run haproxy-bump --shard 0/2 > 0.json
  sim run haproxy-bump --shard 1/2 > 1.json
  sim merge 0.json 1.json --format text`,
		Args: needs(1, 0, "the result of each shard"),
	}
	flags := addReportFlags(cmd, reports.JSON)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := readShardFiles(args)
		if err != nil {
			return err
		}
		return merge(cmd, files, flags)
	}
	return cmd
}

// A shardFile is a file given to "sim merge".
type shardFile struct {
	name string
	data []byte
}

// merge joins shards in the way that suits the command which wrote them.
func merge(cmd *cobra.Command, files []shardFile, flags *reportFlags) error {
	if scenarios.IsExploration(files[0].data) {
		if flags.minimize.given {
			return fmt.Errorf(`--minimize needs the shards of a sweep, and %s comes from "sim explore"`, files[0].name)
		}
		return mergeExplorations(cmd, files, flags)
	}
	return mergeRuns(cmd, files, flags)
}

func mergeRuns(cmd *cobra.Command, files []shardFile, flags *reportFlags) error {
	var parts []scenarios.Part
	for _, file := range files {
		result, err := scenarios.ReadResult(file.name, file.data)
		if err != nil {
			return err
		}
		parts = append(parts, scenarios.Part{File: file.name, Result: result})
	}
	merged, err := scenarios.Merge(parts)
	if err != nil {
		return err
	}
	if err := flags.prepare(cmd, nil); err != nil {
		return err
	}
	return flags.report(withGrace(cmd.Context()), cmd, merged, nil)
}

func readShardFiles(args []string) ([]shardFile, error) {
	var files []shardFile
	for _, arg := range args {
		names, err := jsonFiles(arg)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			files = append(files, shardFile{name, data})
		}
	}
	return files, nil
}

// jsonFiles returns a folder's *.json files, or else the path itself.
func jsonFiles(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil // reading it will give any error
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, filepath.Join(path, entry.Name()))
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("%s: the folder has no *.json file", path)
	}
	return names, nil
}
