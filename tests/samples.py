"""A clean paragraph in each of some languages."""

PROSE = {
    "en": "The old miller stood at the door of his house and looked at the river, which had risen in the night."
    " He knew that the bridge would not hold much longer, and he sent his eldest son to warn the people "
    "of the village before the water could reach the church.",
    "fr": "Le vieux meunier se tenait devant la porte de sa maison et regardait la rivière, qui avait monté "
    "pendant la nuit. Il savait que le pont ne tiendrait plus longtemps ; il envoya donc son fils aîné "
    "prévenir les habitants du village avant que l'eau n'arrive à l'église.",
    "de": "Der alte Müller stand vor der Tür seines Hauses und sah auf den Fluß, der in der Nacht gestiegen "
    "war. Er wußte, daß die Brücke nicht mehr lange halten würde, und schickte seinen ältesten Sohn, um "
    "die Leute im Dorfe zu warnen, bevor das Wasser die Kirche erreichen konnte.",
    "ru": "Старый мельник стоял у двери своего дома и смотрел на реку, которая поднялась за ночь. Он знал, что "
    "мост долго не выдержит, и послал своего старшего сына предупредить жителей деревни, прежде чем вода "
    "дойдёт до самой церкви и до дома, где жил их священник.",
    "el": "Ο γέρος μυλωνάς στεκόταν στην πόρτα του σπιτιού του και κοίταζε το ποτάμι, που είχε φουσκώσει μέσα "
    "στη νύχτα. Ήξερε ότι η γέφυρα δεν θα άντεχε για πολύ ακόμα, και έστειλε τον μεγαλύτερο γιο του να "
    "ειδοποιήσει τους κατοίκους του χωριού πριν φτάσει το νερό στην εκκλησία.",
}
FOREIGN_TO_US = {
    "Latin": "Gallia est omnis divisa in partes tres, quarum unam incolunt Belgae, aliam Aquitani, tertiam qui "
    "ipsorum lingua Celtae, nostra Galli appellantur. Hi omnes lingua, institutis, legibus inter se "
    "differunt. Gallos ab Aquitanis Garumna flumen, a Belgis Matrona et Sequana dividit.",
    "Welsh": "Safai'r hen felinydd wrth ddrws ei dŷ gan edrych ar yr afon, a oedd wedi codi yn ystod y nos. "
    "Gwyddai na fyddai'r bont yn dal yn hir, ac anfonodd ei fab hynaf i rybuddio pobl y pentref.",
    "Estonian": "Vana mölder seisis oma maja ukse ees ja vaatas jõge, mis oli öösel tõusnud. Ta teadis, et sild ei "
    "pea enam kaua vastu, ning saatis oma vanema poja külarahvast hoiatama, enne kui vesi kirikuni jõuab.",
    "Georgian": "მოხუცი მეწისქვილე თავისი სახლის კართან იდგა და მდინარეს უყურებდა, რომელიც ღამით ადიდებულიყო. მან "
    "იცოდა, რომ ხიდი დიდხანს ვეღარ გაუძლებდა.",
}
