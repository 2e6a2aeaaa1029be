@story:sources @owner:catalog @risk:high @actor:developer @actor:on-call @edition:full @edition:lite
Feature: The health of data sources
  Fleet is only as true as its inputs, so it says when one cannot be read.

  @rule:sources.never-silent
  Rule: A source that cannot be read is shown as unhealthy, with its problem
    Missing traffic must not pass for no traffic.

    @case:sources.malformed-traces
    Scenario: A trace export was cut short
      Given a malformed trace export has been submitted
      When I open it from the overview's unhealthy sources
      Then it is marked as unhealthy, with its problem
