package policies

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

type paramValue interface {
	int | float64 | time.Duration | bool | string | []string
}

// A Param declares one parameter of a policy. List it in [Policy.Parameters], and call [Param.Get] in Install.
// A scenario then sets it as in { use = "mine", patience = "5m" }.
//
// T is int, float64, [time.Duration], bool, string or []string.
type Param[T paramValue] struct {
	// Name is its key in a scenario: lower-case letters, digits, "_" and "-".
	Name    string
	Default T
	Summary string
	// Choices, if there are any, are the only values that a string may have.
	Choices []string
	// Check, if not nil, refuses a value that the policy cannot work with, such as a negative count.
	Check func(T) error
}

// Get returns the value that the scenario gives the parameter, or else its default.
func (p Param[T]) Get(params Params) T {
	if value, given := params.own[p.Name].(T); given {
		return value
	}
	return p.Default
}

// A Parameter is a [Param] of any type.
type Parameter interface {
	// Describe returns what listings say of it.
	Describe() ParameterInfo
	// Decode gives it a value in params. It calls read with a pointer to the default,
	// to be overwritten, and checks what read leaves there.
	Decode(params *Params, read func(into any) error) error

	validate() error
}

// ParameterInfo describes a [Parameter] in words.
type ParameterInfo struct {
	Name string `json:"name"`
	// Type is "integer", "number", "duration", "boolean", "string", "choice" or "list".
	Type    string   `json:"type"`
	Default string   `json:"default"`
	Choices []string `json:"choices,omitempty"`
	Summary string   `json:"summary"`
}

// Describe implements [Parameter].
func (p Param[T]) Describe() ParameterInfo {
	return ParameterInfo{
		Name: p.Name, Type: p.typeName(), Default: formatValue(p.Default), Choices: p.Choices, Summary: p.Summary,
	}
}

func (p Param[T]) typeName() string {
	switch any(p.Default).(type) {
	case int:
		return "integer"
	case float64:
		return "number"
	case time.Duration:
		return "duration"
	case bool:
		return "boolean"
	case []string:
		return "list"
	}
	if len(p.Choices) > 0 {
		return "choice"
	}
	return "string"
}

// Decode implements [Parameter].
func (p Param[T]) Decode(params *Params, read func(into any) error) error {
	value := p.Default
	if err := read(&value); err != nil {
		return err
	}
	if err := p.allows(value); err != nil {
		return err
	}
	// Params is passed by value, so its copies must not see the change.
	own := map[string]any{}
	maps.Copy(own, params.own)
	own[p.Name] = value
	params.own = own
	return nil
}

func (p Param[T]) allows(value T) error {
	if written := formatValue(value); len(p.Choices) > 0 && !slices.Contains(p.Choices, written) {
		return fmt.Errorf("%q is not one of %s", written, strings.Join(p.Choices, ", "))
	}
	if p.Check != nil {
		return p.Check(value)
	}
	return nil
}

// validate finds the mistakes in a declaration.
func (p Param[T]) validate() error {
	if _, isString := any(p.Default).(string); len(p.Choices) > 0 && !isString {
		return errors.New("only a string can have choices")
	}
	if err := p.allows(p.Default); err != nil {
		return fmt.Errorf("its default is refused: %w", err)
	}
	return nil
}

// A fieldParam is a parameter whose value is an exported field of [Params], and is read from there.
type fieldParam[T paramValue] struct {
	Param[T]
	store func(*Params, T)
}

func inField[T paramValue](store func(*Params, T), p Param[T]) Parameter {
	return fieldParam[T]{p, store}
}

func (p fieldParam[T]) Decode(params *Params, read func(into any) error) error {
	var decoded Params
	if err := p.Param.Decode(&decoded, read); err != nil {
		return err
	}
	p.store(params, p.Get(decoded))
	return nil
}

// Params holds the values of a policy's parameters. The zero value gives their defaults.
// The fields are those that every policy of a point takes; [Param.Get] reads a policy's own.
type Params struct {
	Ignore, Add []string       // inputs that the rollout hashes leave out, or take in
	TokenGrace  *time.Duration // how long an old token stays valid
	Janitor     string         // "off" or "unguarded"
	MaxParallel int            // Windows nodes that may be down at once
	Reads       string         // "live" or "cached"

	// own holds the other values by name, each with the type of its Param.
	own map[string]any
}

// Own returns the values that have no field, as text and by name. It is nil if there are none.
func (p Params) Own() map[string]string {
	if len(p.own) == 0 {
		return nil
	}
	text := map[string]string{}
	for name, value := range p.own {
		text[name] = formatValue(value)
	}
	return text
}

func formatValue(value any) string {
	if list, ok := value.([]string); ok {
		return strings.Join(list, ", ")
	}
	return fmt.Sprint(value)
}
