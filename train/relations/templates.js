// Sentences in the manner of news, mail and minutes, which the public data lacks. Each comes with all its facts.
//   P1, O1, L1, D1, N1   a person, an organisation, a place, a date, a nationality
//   O1+  may be described, as in "O1, a unit of O7,"      O1<  only in front      O1*  may be a list
//   [a|b|]  one of these      $name  one of PHRASES.name

export const PHRASES = {
  role: `[chairman|chairwoman|chair|president|chief executive|chief executive officer|CEO|CFO|chief financial officer|
    chief operating officer|managing director|finance director|director|vice president|senior vice president|
    executive vice president|vice chairman|general manager|treasurer|secretary|spokesman|spokeswoman|spokesperson|
    analyst|chief economist|general counsel|head of [research|sales|engineering|trading]|sales manager|engineer|
    chairman and chief executive|president and chief operating officer|project manager|boss|deputy governor]`,
  job: `[an analyst|a senior analyst|an oil analyst|an economist|an engineer|a software engineer|a trader|a manager|a director|
    a researcher|a professor|a professor of [law|physics]|a lawyer|a consultant|a vice president|an employee|an official]`,
  firm: `[brewer|retailer|software maker|oil company|insurer|startup|mining group|drug maker|firm|publisher|
    maker of [pumps|sensors|medical devices]|holding company|chemicals group|privately held distributor|lender]`,
  goods:
    "[steel|engines|parts|software|natural gas|packaging|chips|cloud services|equipment|components|fuel]",
  sum: "[12 mln dlrs|$40 million|£6.2 million|an undisclosed sum|1.5 billion euros|about 30 mln dlrs in cash|$18 a share]",
  for: "[||for $sum]",
  pct: "[5.2 pct|20%|12 percent|nine per cent|30 pct]",
  most: "[80 pct|51%|100 percent|66.7 per cent]",
  when: "[||||in D8|on D8|last year|last month|yesterday|earlier this year|two years ago]",
  said: "[said|announced|reported|said today|confirmed|said on Monday]",
  bought:
    "[bought|acquired|purchased|has acquired|has bought|has purchased|took over|has taken over|acquires|buys|recently acquired|had acquired]",
  got: "[bought|acquired|purchased|taken over]",
  may: `[plans to|will|would|may|might|could|intends to|wants to|hopes to|has agreed to|agreed to|agreed in principle to|offered to|
    is in talks to|is seeking to|failed to|declined to|refused to|did not|does not|will not|has no plans to|is expected to|
    signed a letter of intent to|signed an agreement to|tried to|has an option to]`,
  did: `[sued|met|criticised|thanked|visited|called|wrote to|spoke to|accused|praised|contacted|warned|paid|emailed|
    met with|talked with|asked|told|rejected an offer from|filed a complaint against|lost to|beat|downgraded|is waiting for]`,
  rest: `[made a loss|reported higher sales|declined to comment|will cut 200 jobs|rose 3 pct|said profits fell|gave no details|
    has 300 employees|expects a better year|was not available|makes $goods|raised its dividend|is under review]`,
  spoke: `[said|spoke|said sales rose|told reporters|declined to comment|opened the meeting|will attend|said in a statement|
    presented the budget|said the outlook was good|agreed|told L9 radio|is away this week|resigned]`,
  based: "[based|headquartered]",
  unit: "[subsidiary|unit|division|wholly owned subsidiary|wholly-owned unit|majority-owned subsidiary|arm]",
  kin: "[friend|colleague|uncle|cousin|neighbour|nephew|lawyer|assistant]",
  founded: "[founded|co-founded|established|started|set up]",
};

/** What may stand before or after any sentence. */
export const OPENINGS = `[||||||||Last year,|In D9,|On D9,|Meanwhile,|Separately,|According to O9,|P9 said|P9 said that|
  P9 reported that|In L9,|L9, D9 -|As you know,|FYI,|After a long dispute with O9,|O9 said|The board noted that]`;
export const CLOSINGS = `[||||||||||, P9 said|, O9 said|, according to O9|, and O9 $rest|, while O9 $rest|, sources said|
  , but O9 $rest|, the statement said|; P9 $spoke|, and P9 $spoke]`;

/** X is the name that is described, and Y another. */
export const DESCRIPTIONS = {
  O: [
    ["[N7|the N7|the|troubled|privately held|state-owned] $firm X", ""],
    ["[N7|the N7] $firm X", ""],
    ["L7-based [|$firm] X", "X location L7"],
    ["L7's X", ""],
    ["X, [a|the|a N7] $firm,", ""],
    ["X, [|which is|a $firm] $based in L7,", "X location L7"],
    ["X, a L7-based $firm,", "X location L7"],
    ["X, a $unit of O7,", "X parentOrganization O7"],
    ["X, [|which is] [owned|controlled] by O7,", "X parentOrganization O7"],
    ["X, which [owns|bought|acquired] O7,", "O7 parentOrganization X"],
    ["X, [the parent of|owner of|parent company of] O7,", "O7 parentOrganization X"],
    ["X, which $did O7,", ""],
    ["X, which $rest,", ""],
    ["X ([NYSE|ABC|formerly a mutual])", ""],
  ],
  P: [
    ["[Mr|Ms|Dr.|Mrs] X", ""],
    ["O7['s|] $role X", "X worksFor O7"],
    ["X, [|the] $role of O7,", "X worksFor O7"],
    ["X, $job [at|with] O7,", "X worksFor O7"],
    ["X, [54|$job|who $did P7],", ""],
  ],
};

const lines = (text) =>
  text
    .trim()
    .split(/\n+/)
    .map((line) => line.split("=>").map((part) => part.trim()));

export const TEMPLATES = lines(`
O1+ $bought O2*+ $for $when => O2 parentOrganization O1
O1+ $bought O2+ $for $when => O2 parentOrganization O1
O1+ $said it $bought O2+ $for => O2 parentOrganization O1
O1+ $bought O2< from O3< $for => O2 parentOrganization O1
O1+ [|said it] [completed|has completed|closed|finalized] [the|its|the previously announced] [acquisition|purchase|takeover] of O2+ $for => O2 parentOrganization O1
O1+ [|said it] completed [the|its] [acquisition|purchase] of O2 from O3 => O2 parentOrganization O1
O1+ [|said it] [$bought|owns|holds] [all the outstanding shares of|all of the stock of|$most of|$most of the shares of|$most of the capital of|a majority stake in|a $most stake in|a controlling interest in] O2+ $for => O2 parentOrganization O1
O2+ [was|has been] $got $when by O1+ $for => O2 parentOrganization O1
O2+ $said it [was|has been] $got by O1+ => O2 parentOrganization O1
O2, [which was|] $got by O1 $when, $rest => O2 parentOrganization O1
O2, which O1 [bought|acquired|owns] $when, $rest => O2 parentOrganization O1
O3+ [sold|has sold|said it sold|completed the sale of] O2 to O1+ $for => O2 parentOrganization O1; O2 parentOrganization O3
O1+ [sold|has sold|divested] O2 [$when|$for] => O2 parentOrganization O1
O3+ [|said it] $may [sell|transfer|spin off] its [O2 $unit|$unit O2|O2 business] to O1+ $for => O2 parentOrganization O3
O1+ [|said it] $may [buy|acquire] [O3's O2 $unit|the O2 $unit of O3|O2, a $unit of O3] => O2 parentOrganization O3
O1+ [|said it] $bought [O3's O2 $unit|the O2 $unit of O3] => O2 parentOrganization O1
O1+ [|said it] $bought [the|a] [$goods|L1] [$unit|business] of O2 =>
O1+ [|said it] $bought [an|a|] O2 $unit =>
O1 $unit $bought O2 => O2 parentOrganization O1
O2, [a|an] O1 $unit, [$rest|$did O3] => O2 parentOrganization O1
O1, [the|a] [|N1] $firm that [owns|bought|owns $most of] O2, $rest => O2 parentOrganization O1
O1, [the $firm that|which] [owns|holds] [$pct of|a $pct stake in] O2, $rest => O1 investsIn O2
O2, in which O1 [has|holds] a $pct stake, $rest => O1 investsIn O2
O2+ is [$most|majority] owned by O1+ => O2 parentOrganization O1
O1 [approved|announced|discussed] [the merger|a deal|a contract|an offer] [with|of|from] a $unit of O2 =>
O3+ [sold|has sold|said it completed the sale of] its O2 $unit to O1+ $for => O2 parentOrganization O1; O2 parentOrganization O3
O2+ was sold to O1+ $when => O2 parentOrganization O1
[After|Since|Following] O1's [acquisition|purchase|takeover] of O2, sales rose => O2 parentOrganization O1
O1+ [owns|now owns|also owns|controls|is the parent company of|is the owner of|is the holding company for] O2*+ => O2 parentOrganization O1
O2+ is [|now] [owned|wholly owned|controlled|jointly owned] by O1*+ => O2 parentOrganization O1
O2+ [is|became|is now|operates as] [a $unit|part] of O1+ => O2 parentOrganization O1
O2, [a|the] [|N1|$goods] $unit of O1<, [$rest|$did O3] => O2 parentOrganization O1
O1+ $said its [|N1] $unit[|,] O2 [$rest|$did O3] => O2 parentOrganization O1
O1+ $said its O2 $unit [$rest|$did O3] => O2 parentOrganization O1
O1+ $said its O2 $unit $bought O3+ => O2 parentOrganization O1; O3 parentOrganization O2
O1<'s [O2 $unit|$unit O2|$unit, O2,] [$rest|$did O3] => O2 parentOrganization O1
O1 $unit O2 $rest => O2 parentOrganization O1
O2 and its [parent|parent company|owner][|,] O1 $did O3 => O2 parentOrganization O1
O2['s|] [parent|owner|parent company] O1 $rest => O2 parentOrganization O1
O1's subsidiaries include O2* => O2 parentOrganization O1
O1+ $may [buy|acquire|purchase|take over|invest in|supply|partner with|merge with] O2+ $for =>
O1+ $said it $may [buy|acquire|purchase] [O2+|O2 from O3|a $pct stake in O2] $for =>
O1+ $said it $may sell O2 to O3 =>
O1+ [made|raised|withdrew|dropped|launched] [a|its] [bid|takeover bid|tender offer|takeover offer] for O2+ =>
O2+ [$may be $got by|rejected a takeover by|is a takeover target for|opposes the proposed acquisition by] O1 =>
O1's [proposed|planned|pending|failed] [acquisition|purchase|takeover] of O2 is under review =>
O1+ $bought O2's [factory|plant|fleet|headquarters|rights|patents|assets|stores in L1] =>
O1+ $bought [a plant|land|the assets|three stores|an oil field|a building|certain assets] [from|of] O2+ =>
O1+ $bought O2 [bonds|products|notes|debt|software] =>
O1+ owns [a plant|offices|two mines] [near|next to|leased to] O2 =>
O1+ $bought O2, and O3 $bought O4 => O2 parentOrganization O1; O4 parentOrganization O3
O1+ $did O2*+ $when =>
O1 and O2 [both|] [$rest|$did O3|merged|signed the letter] =>
[Shares of|Analysts at|Officials from|The list includes|We called|Copies went to] O1, O2[,| and] O3 $when =>
O1+ [invested|has invested|invests] [|$sum] in O2*+ $when => O1 investsIn O2
O1+ [|said it] [holds|has|owns|took|bought|acquired|has acquired|has taken] a [$pct|minority] [stake|interest] in O2+ => O1 investsIn O2
O1+ [|said it] [raised|increased|cut|lowered] its stake in O2+ to $pct => O1 investsIn O2
O1+ [|said it] [holds|owns|bought|has acquired] $pct of O2+ => O1 investsIn O2
O1+ [|said it] [holds|owns|bought|has acquired] [200,000 shares of O2+|200,000 O2 shares] => O1 investsIn O2
O1+ [holds|has|owns|took|bought] a $pct stake in O2+ => O1 investsIn O2
O1+ provides [a tool|a way|a guide] to support O2 =>
O2+ is $pct owned by O1+ => O1 investsIn O2
O2+ [raised|has raised|secured] $sum [from|in a round led by|in funding from] O1* => O1 investsIn O2
O2+ is [backed|funded] by O1* => O1 investsIn O2
O2's [investors|shareholders|backers] include O1* => O1 investsIn O2
O1[,| is] [an investor|a shareholder|the largest shareholder] [in|of] O2 => O1 investsIn O2
O1+ told [the|] O3 it [has|holds|bought] a $pct stake in O2 => O1 investsIn O2
O1+ [supplies|supplied|provides|delivers|has supplied|sells] $goods to O2*+ => O1 supplies O2
O1+ [supplies|supplied|provides] O2* with $goods => O1 supplies O2
O1+ supplies O2*+ => O1 supplies O2
O1+ is [a|the main|the sole|a key] [|$goods] [supplier|vendor] [to|of|for] O2*+ => O1 supplies O2
O1, a [|$goods] supplier to O2, $rest => O1 supplies O2
O2+ [buys|bought|purchases|ordered|purchased] [|its] $goods from O1+ => O1 supplies O2
O2+ is [a|the largest|a long-standing] [customer|client] of O1+ => O1 supplies O2
O1's [customers|clients] [include|are] O2* => O1 supplies O2
O1's [largest|main] [customer|client][ is|,] O2 => O1 supplies O2
O2's [|main] [supplier|vendor][ is|,|] O1 => O1 supplies O2
O1+ [|said it] [won|received|has won|was awarded|has received] [a|a $sum] [contract|order] from O2+ [|for $goods|to supply $goods] => O1 supplies O2
O2+ [awarded|has awarded] [O1 a contract|a contract to O1] [|for $goods] => O1 supplies O2
O1+ [provided|supplied|delivered] [no details|a statement|figures|comments] [on|about] O2 =>
O1+ [partnered|has partnered|partners|teamed up|is collaborating|collaborates|is partnering] with O2*+ [|on $goods|to make $goods] => O1 partnerOf O2
O1+ [|said it] [formed|has formed|signed|announced|entered into|has] a [partnership|joint venture|strategic alliance] with O2+ => O1 partnerOf O2
O1< and O2< [formed|have formed|announced|said they formed|signed] a [partnership|joint venture|strategic alliance] => O1 partnerOf O2
O1< and O2< [are partners|have partnered|teamed up|collaborate|jointly developed it] => O1 partnerOf O2
[The plant is|It is|The mine is run by] a [joint venture|partnership] [between|of] O1 and O2 => O1 partnerOf O2
O1+ [formed|set up|established|created|runs] a [joint venture|partnership] with O2+ [|in L1|$when] => O1 partnerOf O2
O1+ is a partner of O2 => O1 partnerOf O2
O1 and its partner[|,] O2 $did O3 => O1 partnerOf O2
O1+ [competes|competed|is competing] [|directly] [with|against] O2*+ => O1 competitorOf O2
O1[+ is|,] [a|the main] [rival|competitor] [of|to] O2 => O1 competitorOf O2
O1's [|main] [competitors|rivals] [are|include] O2* => O1 competitorOf O2
O1's [|main|larger] [competitor|rival][|,] O2 $rest => O1 competitorOf O2
O1+ $did [its|] [rival|competitor] O2 => O1 competitorOf O2
O1 and O2 [are rivals|are competitors|compete for orders] => O1 competitorOf O2
O1+ $bought [|its] rival O2 => O2 parentOrganization O1; O1 competitorOf O2
O1 is a rival of O2 based in L1 => O1 competitorOf O2
O1< $role P1 [$spoke|$did P2|$did O2] => P1 worksFor O1
O1< $role P1 $spoke => P1 worksFor O1
O1<'s [|new|former] $role[ P1|, P1,] [$spoke|$did O2] => P1 worksFor O1
O1's $role is P1 => P1 worksFor O1
O1+ $said its $role[ P1|, P1,] $spoke => P1 worksFor O1
P1, [|the|former] $role [of|at] O1<, [$spoke|$did P2|$did O2] => P1 worksFor O1
P1, O1['s|] $role, $spoke => P1 worksFor O1
P1, $job [at|with|for] O1<, $spoke => P1 worksFor O1
["Prices will rise,"|"We are pleased,"] said [P1, $role of O1|P1, $job at O1|O1 $role P1|P1 of O1|P1, O1's $role] => P1 worksFor O1
[Analyst|Economist|] P1 of O1 $spoke => P1 worksFor O1
P1 [is|was|became|has been|remains|serves as|was named|was appointed|has been elected] [the|] $role [of|at] O1+ $when => P1 worksFor O1
P1 is $job [at|with] O1+ => P1 worksFor O1
P1* [works|work|worked|now works|is working|has worked] [|as $job] [for|at] O1+ => P1 worksFor O1
P1 [is employed by|was hired by|heads|runs|leads|chairs] O1+ => P1 worksFor O1
P1 [joined|has joined|joins] O1+ [$when|as $role|as $job] => P1 worksFor O1
P1 joined O1 from O2, where [he|she] was $role => P1 worksFor O1; P1 worksFor O2
P1 [resigned|retired|stepped down] as $role of O1 $when => P1 worksFor O1
O1+ [|said it] [named|appointed|has appointed|elected|hired|has named] P1 [as|as its|] $role[||, succeeding P2|, replacing P2] => P1 worksFor O1; P2 ? O1
O1+ $said P1 [was named|has been appointed|was elected|resigned as] $role => P1 worksFor O1
O1+ $said [its|] $role P1 [resigned|retired|has left|will retire] => P1 worksFor O1
O1+ [employs|hired|is led by|is headed by|is run by|is chaired by] P1 => P1 worksFor O1
O1, [led|headed|run|chaired] by P1, $rest => P1 worksFor O1
P1, $role, O1 => P1 worksFor O1
P1 ($role, O1), P2 ($role, O2) => P1 worksFor O1; P2 worksFor O2
P1, $role of O1, and P2, $role of O2, signed it => P1 worksFor O1; P2 worksFor O2
O1 $role P1 [and|met|told|$did] O2 $role P2 => P1 worksFor O1; P2 worksFor O2
O1 $role P1 said O2 $rest => P1 worksFor O1
P1+ $did [O1+|the $role of O1|an O1 $role|O1's $role|officials of O1] =>
P1+ said [O1+ $rest|the $role of O1 $spoke|an O1 $role $spoke] =>
P1+ [works|worked|is working] [with O1 on the deal|on the O1 contract|on a report about O1] =>
P1+ $may [work for|join|lead|study at|found] O1 =>
P1+ [joined|will join] [the call|the meeting|us for talks] with O1 =>
P1+ [attended|chaired|led] [a meeting|the talks|a conference|a workshop] [with|at] O1 =>
The [brother|wife|son|$kin] of P1 [works for O1|founded O1|lives in L1|was born in L1|is $role of O1|studied at O1] =>
P1's [brother|wife|son|father|$kin] [works for O1|founded O1|lives in L1|was born in L1|died in D1|is $role of O1|studied at O1] =>
[An|The] O1 $role [told|said|$did] P1 =>
$role P1 $did O1 =>
P1+ $did P2*+ =>
[Present:|Attendees:|To:|Cc:|Please ask|Thanks to] P1 [|(chair)], P2, P3[| and P4|, O1] =>
P1* $founded O1+ [|in L1] => O1 founder P1
P1+ $founded O1 in D1 => O1 founder P1; O1 foundingDate D1
In D1, P1* $founded O1 => O1 founder P1; O1 foundingDate D1
P1 $founded O1 with P2 => O1 founder P1; O1 founder P2
O1+ was $founded [|in L1] by P1* => O1 founder P1; O1 ? L1
O1+ was $founded [in D1 by P1*|by P1* in D1] => O1 founder P1; O1 foundingDate D1
O1, [|which was] $founded [in D1 by P1*|by P1* in D1], $rest => O1 founder P1; O1 foundingDate D1
O1+ was [founded|established|formed|incorporated] in D1 => O1 foundingDate D1
[Founded|Established] in D1, O1 [$rest|$did O2] => O1 foundingDate D1
P1, who $founded O1 in D1, $spoke => O1 founder P1; O1 foundingDate D1
P1[ is|,] [the|a|] [founder|co-founder] of O1+ => O1 founder P1
P1[ is|,] [the|] [founder|co-founder] and $role of O1 => O1 founder P1; P1 worksFor O1
O1['s|] [founder|co-founder] P1 [$spoke|$did O2|$did P2] => O1 founder P1
O1['s|] founder and $role P1 $spoke => O1 founder P1; P1 worksFor O1
O1+ [established|created|formed|started] [a committee|a fund|a programme|production|talks with O2|an office in L1] in D1 =>
P1+ [started|created|established] [a review of|a report on|talks with|an account at] O1 =>
O1+ is [|a $firm] $based in L1 => O1 location L1
O1+ is [|a $firm] [$based|located] in L1, L2 => O1 location L1; O1 ? L2; L1 containedInPlace L2
O1+ has its [headquarters|head office] in L1 => O1 location L1
O1's [headquarters|head office] [is|are] in L1 => O1 location L1
[Based|Headquartered] in L1, O1 [$rest|$did O2] => O1 location L1
O1[, of L1,| of L1] [$rest|$did O2] => O1 location L1
O1 is $based in L1 and [sells|has plants|operates] in L2* => O1 location L1
O1+ [sells $goods|opened a store|has a plant|will meet|is expanding|has customers] in L1* =>
O1+ $said [the decision|the forecast] was based on [prices in L1|sales to O2|L1 demand] =>
P1+ is [|also] a member of [the|] O1* => P1 memberOf O1
P1, a member of [the|the board of|] O1, $spoke => P1 memberOf O1
O1 [|board] member P1 $spoke => P1 memberOf O1
P1+ [plays|played] for O1 => P1 memberOf O1
P1+ $did [members|a member] of O1 =>
P1+ [graduated from|studied at|studied law at|was educated at|holds a degree from|has an MBA from|is a graduate of] [the|] O1 => P1 alumniOf O1
P1+ [studied|is studying] [the|a] [report|offer|figures] [from|of] O1 =>
P1+ [lives|now lives|resides|has lived] in L1 => P1 homeLocation L1
P1, [who lives in|a resident of] L1, $spoke => P1 homeLocation L1
P1+ [flew to|visited|is in|spoke in|moved the meeting to|will be in|returned from] L1 $when =>
P1+ was born in L1 => P1 birthPlace L1
P1+ was born [on|in] D1 in L1 => P1 birthPlace L1; P1 birthDate D1
P1+ died [on|in] D1 in L1 => P1 deathPlace L1; P1 deathDate D1
P1 (D1) $spoke =>
P1, $role (D1 - D2), $spoke =>
P1+ [is married to|married] P2 $when => P1 spouse P2
P1 and [his wife|her husband][|,] P2 $did P3 => P1 spouse P2
P1's [wife|husband][ P2|, P2,] $spoke => P1 spouse P2
P1 and [his|her] [brother|sister][|,] P2 $did P3 => P1 sibling P2
P1[ is|,] the [brother|sister] of P2 => P1 sibling P2
P1 and [his|her] [son|daughter][|,] P2 $did P3 => P1 children P2
P1's [son|daughter][ P2|, P2,] $spoke => P1 children P2
P1's [father|mother][ P2|, P2,] $spoke => P2 children P1
P1[ is|,] the [son|daughter] of P2 => P2 children P1
[The|A] [son|daughter] of P2*, P1 $spoke => P2 children P1
P1 was born to P2 and P3 => P2 children P1; P3 children P1; P2 ? P3
P1 is the [son|daughter] of P2[, who was the son of|, the son of] P3 => P2 children P1; P3 children P2
P1's [brothers|sisters] [are|were] P2 and P3 => P1 sibling P2; P1 sibling P3; P2 sibling P3
[The brothers|The sisters|Twin brothers] P1 and P2 $spoke => P1 sibling P2
P1 $did P2, [his|her] [brother|sister] and P3 =>
P1[ is|,] the [father|mother] of P2 => P1 children P2
P1[ is a|, a] $kin of P2 =>
P1 and [his|her] $kin P2 $spoke =>
P1 told P2 about [his|her] [wife|son|brother|mother] =>
P1[ is|,] a N1 [citizen|national|engineer|businessman|lawyer] => P1 nationality N1
P1 is a citizen of L1 => P1 nationality L1
P1+ [$did N1 officials|said the N1 economy grew|said N1 exports fell|runs the N1 office] =>
N1 [officials|police|firms] $did P1 =>
L1 is [the capital|a city|a town|a suburb|a small village] [of|in] L2 => L1 containedInPlace L2
[The meeting is|The plant is|They met|We have an office] in L1, L2 => L1 containedInPlace L2
[Exports to|Sales in|Flights from|Officials from] L1, L2[,| and|, and|, L4 and] L3 rose =>
[The city of|The town of] L1 [is far from|trades with|lost to|is twinned with] L2 =>
[They flew|Gas is piped|The road runs] from L1 to [|the city of] L2 =>
`);
