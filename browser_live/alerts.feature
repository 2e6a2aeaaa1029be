@story:alerts @owner:operations @risk:high @actor:on-call @edition:full @edition:lite
Feature: Acknowledging alerts
  Whoever is on call tells the others that an alert is in hand.

  @rule:alerts.on-record
  Rule: An acknowledgement records who gave it, and why
    The next shift must know whom to ask, and what has been tried.

    @case:alerts.acknowledge
    Scenario: An open alert is acknowledged through its form
      Given a critical alert is open
      And I have opened the alert from the overview
      When I acknowledge it with:
        | by     | On call         |
        | reason | Investigating   |
        | note   | Recounting now. |
      Then the page says that "On call" acknowledged it
      And Fleet has stored exactly that acknowledgement
      And the alert is listed under "Acknowledged"

  @rule:alerts.critical-needs-note
  Rule: A critical alert needs a note
    Nobody may silence a critical alert without saying what they are doing about it.

    @case:alerts.critical-without-note
    Scenario: An acknowledgement without a note is refused, and leaves nothing behind
      Given a critical alert is open
      And I have opened the alert from the overview
      When I acknowledge it with:
        | by     | On call     |
        | reason | False alarm |
      Then I am refused with "A critical alert needs a note."
      And Fleet has stored the alert just as it was
      And the alert is listed under "Open"

  @rule:alerts.first-counts
  Rule: The first acknowledgement stands
    Two people may answer one alert, and the second must learn who has it in hand.

    @case:alerts.someone-else-first
    Scenario: Someone else acknowledges the alert while its form is open
      Given a critical alert is open
      And I have opened the alert from the overview
      And "Night shift" has acknowledged it since
      When I acknowledge it with:
        | by     | On call         |
        | reason | Investigating   |
        | note   | Recounting now. |
      Then I am told that "Night shift" was first, and the form is gone
