currency: USD
never:
  - { name: not-their-order, tools: [refund], when: "owners != [actor]" }
allow:
  # Money is L3, which always takes two members of staff.
  - { name: refunds, tools: [refund], tier: L2 }
rules:
  - { name: customer-confirms, tools: [refund], approvers: [actor] }
  # Earlier refunds of the order count, so a large one cannot be split.
  - {
      name: large-refunds,
      tools: [refund],
      when: "amount + evidence.already_refunded > 100",
      approvers: [actor, supervisor],
    }
tiers:
  L2: { decide_within: 30m }
