@story:shop
Feature: The shop
  A visitor can tell where they are.

  @rule:named
  Rule: The front page names the shop
    The name is the page's heading.

    @case:shop.heading
    Scenario: Opening the front page
      When I open the front page
      Then its heading is "Shop"
