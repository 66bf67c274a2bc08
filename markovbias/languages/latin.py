"""Latin's commonest words. We cannot correct it, but old books are full of it, and it must not pass for its kin."""

import numpy as np

KIN = "it", "ro", "es", "fr", "en"  # whose letters stand in for those of its other words
_COVERAGE = 0.45
_WORDS = """
    et in est non ad ut cum quod qui de sed si quae ex a quam per esse se ab nec sunt enim etiam autem hoc aut quia
    atque me id eius ac quid te ne vel ita pro quo tamen quem ea sic sit eum nam ergo neque haec quoque iam nisi vero
    ei eo erat nihil sicut inter tibi mihi quibus ille post tam eorum quidem omnes omnia nos ipse res fuit hic qua
    nunc tu ego sine tum potest sibi his apud illa igitur ubi deus dei domini dominus causa quasi quos eos modo ante
    sub super secundum unde inquit rei esset ipsa illud magis tantum suis sua suum suo suam suae omnibus omnium cuius
    cui nobis vos vobis quis quorum quarum quas tunc ideo an dum habet semper nulla nullus contra propter deinde
    itaque quoniam ipsum ipsius illi illis illum illius eam eis huius hunc hanc hac huic idem eodem eadem item rem re
    rebus rerum anno annos die dies diem tempore loco locum parte partem partes homo hominis homines hominum deo deum
    domino vita vitae vitam natura corpus corporis animo animi anima rex regis regem populi populus urbe urbem bellum
    belli terra terram verba nomine nomen gratia filius filium pater patris ecclesiae sancti christi fieri facere
    fecit factum facit dicit dixit dicitur dicere videtur posse possit debet erant fuerit erit essent sint sum habere
    habent unum una unam uno unus duo tres tria primum prima primo alia alii aliud aliis alio aliam aliquid aliquis
    multa multis magna magno maxime minus plus satis bene solum simul saepe numquam umquam ibi inde hinc adhuc usque
    postea prius quando quare cur quomodo scilicet videlicet licet tandem denique quin seu sive nemo nostra nostri
    nostrum noster mea meum tua tuum omnis omne omnem omni totum tota quidam quaedam quisque ceteris ipso ipsi ipsorum
    iis hi illo illam ista iste at ob circa intra extra erga coram
"""


def latin_words() -> dict[str, float]:
    """Their shares follow Zipf's law."""
    words = _WORDS.split()
    weights = 1 / (np.arange(len(words)) + 2)
    return dict(zip(words, (_COVERAGE * weights / weights.sum()).tolist()))
