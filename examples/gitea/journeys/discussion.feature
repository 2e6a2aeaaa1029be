@story:discussion
Feature: Discussing an issue
  Members talk an issue through where everyone can read it later.

  @rule:discussion.kept
  Rule: A comment is kept with its issue, word for word
    What the page shows is what other tools read from the code host.

    @case:discussion.comment
    Scenario: A member comments
      Given my repository has the issue "The kettle is cold"
      When I comment "It is unplugged."
      Then the issue's page shows "It is unplugged."
      And the issue's comments are:
        | It is unplugged. |
