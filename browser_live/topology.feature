@story:topology @owner:catalog @risk:medium @actor:developer @edition:full @edition:lite
Feature: What a service relies on, and where it runs
  Before changing a service, a developer finds out what the change can reach.

  @rule:dependencies.both-ends
  Rule: A dependency shows at both of its ends
    A provider's owners must see every consumer that names them.

    @case:dependencies.there-and-back
    Scenario: A dependency leads to its provider, and back
      Given I am on the page of a service that has a dependency
      When I follow the dependency
      Then its "Used by" leads back to the service

  @rule:targets.name-their-revision
  Rule: A target names the revision that it runs
    What is deployed can always be traced to a contract.

    @case:targets.there-and-back @needs:operational-target
    Scenario: A revision leads to its target, and back
      Given I have opened a deployed revision from the overview
      When I follow its target
      Then its "Details" lead back to the revision
