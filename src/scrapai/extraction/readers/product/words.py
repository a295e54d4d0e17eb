"""What shops write, in the major languages of the web."""

import re


def _any_of(phrases: str) -> str:
    """Join lines of alternatives into one group."""
    return "(?:" + "|".join(line.strip() for line in phrases.strip().splitlines()) + ")"


def _phrases(phrases: str) -> re.Pattern[str]:
    """Match whole words, except in scripts that put no spaces between them."""
    letter = "a-zà-öø-ӿ"
    return re.compile(rf"(?<![{letter}]){_any_of(phrases)}(?![{letter}])", re.I)


OUT_OF_STOCK = _phrases("""
    out[ -]of[ -]stock|sold[ -]?out|(?:not?|no longer|not currently) (?:in stock|available|stock)
    unavailable|discontinued(?! by manufacturer)|^sold$
    no longer sold|(?:not|no longer) for sale
    (?:has(?: been)?|was|is) sold(?! (?:by|in|as|per|with|without|separately|individually))
    (?:listing|auction|sale|ad|advert|bidding|lot) (?:has |was |is )?(?:ended|expired|closed)
    ^sold for(?=:?$|:? \\D{0,3}\\d)|^lot passed$|out of print|not yet available|^no sellers
    can(?:not|['’]t) (?:currently )?be (?:bought|ordered|purchased)(?! [a-z])
    nicht (?:bestellt|gekauft) werden|kein(?:e angebote| bestand)|ausgelistet
    ne peut (?:pas|plus) être commandé|sin unidades|sem unidades|fuori (?:produzione|catalogo)
    (?:no se encuentra|não se encontra) (?:disponible|disponível)|niet (?:meer )?te bestellen
    uit het assortiment|(?:ej|inte|ikke) (?:tillgänglig|tilgjengelig|tilgængelig)|udgået|utgått
    tilapäisesti loppu|chwilowy brak|nelze (?:koupit|objednat|zakoupit)|predaj skončil
    nie je možné (?:\\w+ )?(?:kúpiť|objednať)
    ni (?:dobavljivo?|na voljo)|nije (?:na stanju|raspoloživ\\w*)
    stoc (?:indisponibil|zero)|εξαντλημένο|няма наличност|нет предложений|^продано?$
    ไม่มีสินค้า|tidak tersedia|немає на складі|satışta değil|^habis$|tạm hết
    ngừng kinh doanh|نفذت|غير متاح
    在庫がありません|在庫無し|入荷待ち|已售出|無庫存|补货中|補貨中|재고 없음
    nicht (?:mehr )?(?:bestellbar|lagernd|im sortiment)|hors stock|plus en vente
    victime de son succès|descatalogado|prodotto terminato|niet (?:meer )?verkrijgbaar
    tillfälligt slut|har utgått|wycofany|prodej skončil|není k dispozici|nie je k dispozícii
    товар (?:отсутствует|закінчився)|недоступ\\w+
    temin edilemiyor|stokta (?:bulunmamakta\\w*|kalmadı)
    nije dostup\\w+|nem (?:elérhető|rendelhető)|išparduota|nav pieejam\\w|laost otsas
    販売終了|お取り扱いできません|판매 ?종료
    ausverkauft|vergriffen|nicht (?:mehr )?(?:verfügbar|lieferbar|vorrätig|auf lager|erhältlich)
    rupture|épuisée?|indisponible|(?:non|plus|pas) (?:disponible|en stock)|^vendu$|^verkauft$
    agotad[oa]|sin (?:stock|existencias)|no (?:está )?disponible|fuera de stock|^vendid[oa]$
    esgotad[oa]|indisponível|não (?:está )?disponível|(?:sem|fora de) (?:estoque|stock)
    esaurit[oa]|non (?:è )?(?:più )?disponibile|uitverkocht|niet (?:meer )?(?:op voorraad|leverbaar)
    niet (?:meer )?beschikbaar|slutsåld|slut i lager
    (?:ej|inte) i lager|udsolgt|utsolgt|ikke på lager
    loppuunmyyty|ei (?:varastossa|saatavilla)|niedostępn[yae]|brak (?:w magazynie|na stanie|towaru)
    wyprzedan[ye]|vyprodáno|vypredan[éý]|není skladem|nie je (?:na sklade|skladom)|nedostupn\\w+
    elfogyott|nincs (?:raktáron|készleten)|stoc epuizat|indisponibil|ni na zalogi|ra[sz]prodano
    nema na (?:stanju|zalihi)|tükendi|stokta yok|εξαντλήθηκε|μη διαθέσιμο|изчерпан|не е наличен
    нет в (?:наличии|продаже)|нет на складе|распродан\\w?|закончился|снят с \\w+|немає в наявності
    stok habis|hết hàng|สินค้าหมด|אזל|(?:לא|אינו) במלאי|חסר במלאי|غير متوفر|نفد|ناموجود
    在庫切れ|在庫なし|売り切れ|品切れ|完売|缺货|缺貨|售罄|售完|无货|已下架|품절
""")
# Of these, what a site that is down may also say of itself.
UNAVAILABLE = re.compile(
    r"availab|verfügbar|disponi|dost[eęu]p|доступ|beschikbaar|saatavilla", re.I
)
IN_STOCK = _phrases("""
    in[ -]stock|^available(?: now| online)?\\W*$|\\d+ available|only \\d+ left|ready to ship
    auf lager|lieferbar|vorrätig|sofort verfügbar|^verfügbar
    en stock|^disponible\\W*$|hay existencias
    em (?:estoque|stock)|^disponível\\W*$|^disponibile\\W*$|disponibilità immediata|op voorraad
    i lager|på lager|varastossa|^dostępny|w magazynie|na stanie|skladem|skladom|na sklade|raktáron
    készleten|[îi]n stoc|na zalogi|na stanju|na zalihi|stokta|διαθέσιμο|в наличии|в наявності
    dobavljivo|leverbaar|lagernd|tersedia|มีสินค้า
    в наличност|còn hàng|במלאי|متوفر|在庫あり|有货|有貨|现货|現貨|재고 있음
""")
# What is not on the shelf, and can still be ordered.
TO_ORDER = _phrases("""
    (?:available (?:on|for)|can be|^on) (?:back|pre)[ -]?order(?:ed)?
    (?:made|built|available) to order|nachbestellt
    auf bestellung|vorbestellbar|sur commande|bajo pedido|sob encomenda|su ordinazione|op bestelling
    beställningsvara|na zamówienie|na objednávku|под заказ|під замовлення|お取り寄せ
""")
# Before one of those phrases, these turn it round.
NOT = re.compile(
    r"(?<![\w.,])(?:0|not?|nicht|pas|não|non|niet|inte|ikke|ei|nie|není|nu|nem|nije|не|δεν)"
    r"(?: [^\W\d]+)? ?\Z",
    re.I,
)
# A longer notice counts only if it says what it is about.
THIS_PRODUCT = _phrases("""
    (?:this|the) (?:product|item|article)|diese[rs] (?:artikel|produkt)|ce produit|cet article
    este (?:produc?to|artículo|artigo)|questo (?:prodotto|articolo)|dit (?:product|artikel)
    (?:этот|данный) товар|te(?:n|nto) produkt
""")
STOCK_LABEL = re.compile(
    _any_of(r"""
    availab(?:le|ility)|(?:(?:units|items|qty|quantity) )?(?:in )?stock(?: status| level)?
    (?:qty|quantity) available|inventory|status|verfügbar(?:keit)?|(?:lager)?bestand|auf lager
    dispon[ií]\w+|e[nm] (?:stock|estoque)|estoque|existencias|(?:op )?voorraad|lager(?:status|saldo)
    saatavuus|dost[eęu]pno\w+|sklad[eo]m|razpoložljivost|(?:na )?zalog[ai]|(?:в )?наличи[еи]
    наявність|наличност|stok(?: durumu)?|διαθεσιμότητα|在庫(?:状況|数)?|库存|庫存|재고
    """)
    + r" ?(?:[:：] ?|$)",
    re.I,
)
# What may follow that label.
NONE_LEFT = _phrases(r"""
    0(?: [^\W\d]+\.?)?|no|none|nein|non|não|nee|nej|ei|nie|brak|ne|нет|отсутствует|ні|відсутній|なし
""")
SOME_LEFT = _phrases(r"""
    >? ?[1-9]\d{0,2}\+?(?: (?:pcs|units|items|stück|ks|szt|шт)\.?)?
    yes|ja|oui|s[ií]m?|tak|[aá]no|да|есть|あり
""")
# A phrase about stock says nothing of the product where it is a condition or about something else.
NOT_ABOUT_THE_PRODUCT = _phrases("""
    if|when|once|wenn|wann|wieder|sobald|falls|si|quand|lorsque
    cuando|quando|se|wanneer|когда|если|back in
    stores?|filiale?n?|magasins?|tiendas?|negozi[oa]?|lojas?|collect\\w*|pick ?up|delivery|shipping
    sizes?|colou?rs?|größen?|tailles?|tallas?|taglie|combination|selection|options?|variants?
    images?|photos?|videos?|bild|immagine|imagen|reviews?|ratings?|service
    page|(?:web)?site|gift\\w*|price|hide|include|chat|checkout|financ\\w+|payments?
    almost|nearly|before|until|never|fast|bald|bientôt|presque|jusqu['’]à
    casi|quase|quasi|bijna|почти
""")
WAITING_LIST = _phrases("""
    (?:notify|e-?mail|alert|tell)(?: me)? when|^notify me$
    join (?:the )?wait ?(?:ing )?list|coming soon
    back in stock soon|wieder verfügbar ab|入荷お知らせ|到货通知
    уведомить о (?:поступлении|наличии)|повідомити про наявність|gelince haber ver
    benachrichtigen, (?:wenn|sobald)|prévenez-moi|m'avertir|av[ií]same|avise-me|avvisami
    сообщить о поступлении|powiadom o dostępności
""")
BUY = _phrases("""
    add to (?:my |your |shopping )?(?:cart|basket|bag|trolley|order)|buy(?: it)? now|^buy$|order now
    ^pre-?order(?: now)?$|vorbestellen|précommander|^place (?:a )?bid$|^bid now$
    ^(?:jetzt )?bestellen$|^commander$|^naroči$|^cumpără|satın al|legg i handlevogn
    tilføj til kurv|añadir a (?:mi|tu) (?:cesta|bolsa|carrito)|metti nel carrello|добави в количката
    į krepšelį|pievienot grozam|lisa (?:ostu)?korvi|(?:\\+ ?|masukkan |tambah ke )keranjang
    ใส่(?:ตะกร้า|รถเข็น)|افزودن به سبد|(?:اضف|أضف|إضافة) (?:إلى |الى |لل)\\w+|かごに追加|구매하기
    in den (?:warenkorb|einkaufswagen)|zum warenkorb hinzufügen|(?:jetzt )?kaufen|ajouter au panier
    acheter|(?:añadir|agregar) (?:al|a la) (?:carrito|carro|cesta|bolsa)|comprar|acquista
    adicionar (?:ao|à) (?:carrinho|cesto|sacola)|aggiungi al carrello|in (?:de |het )?winkel\\w+
    aan winkelwagen|lägg i \\w+|læg i kurv|legg i handlekurv|köp|køb|kjøp|lisää (?:ostos)?koriin
    do koszyka|kup teraz|do košík[au]|koupit|kúpiť|kosárba|adaug[aă] [îi]n co[sșş]|[uv] košaric[ou]
    u korpu|sepete ekle|στο καλάθι|в корзину|купить?|купити|до кошика|в кошик|thêm vào giỏ|mua ngay
    הוס(?:ף|פה) לסל|أضف إلى السلة|カートに入れる
    カートに追加|加入购物车|加入購物車|立即购买|장바구니 담기
""")
OTHER_PRODUCTS = _phrases("""
    see also|(?:may|might) (?:also )?(?:like|be interested)|also (?:bought|viewed|like|purchased)
    (?:related|similar|recommended|other|more|popular|sponsored) (?:products|items|ads|listings)
    recently viewed|bought together|we (?:also )?recommend|complete the look|goes well with
    ähnliche \\w+|kauften auch|auch gefallen|zuletzt angesehen|(?:produits|articles) similaires
    aimerez aussi|productos (?:relacionados|similares)|produtos (?:relacionados|semelhantes)
    prodotti (?:correlati|simili)|gerelateerde \\w+
    podobn\\w+ produkty|похожие товары|関連商品|相关商品
""")
# Sums that stand near a price, and are not the price.
OTHER_SUM = _phrases("""
    shipping|delivery|postage|sav(?:e|ings?)|off|orders?|over|spend|month(?:ly)?|mo|week|payments?
    estimate|starting (?:bid|price)|instal+ments?|coupon|voucher|deposit|fees?
    warranty|protection|(?:sub)?total|cashback|points
    versand\\w*|spar\\w+|ersparnis|monat\\w*|pfand|livraison|économi\\w+|mois|éco-part\\w*|env[ií]o
    ahorr\\w+|cuotas?|mes|frete|portes|parcelas?|juros|poupe|economize|spedizione|risparmi\\w*|mese
    verzend\\w*|bespaar|maand|frakt|dostawa|raty?|doprava|ušetří\\w+|доставк\\w+|скидк\\w+|экономия
    мес\\w*|kargo|taksit|送料|运费|배송비|\\d+ ?x
""")
PER_UNIT = re.compile(
    r"(?:/|\b(?:per|pro|par|por|je|za)\b) ?\d* ?(?:k?g|m?l|m[²2]?|oz|fl|lb|lit\w+|count|unit\w*)\b"
    r"|\b1 ?(?:kg|l) ?=",
    re.I,
)
WITHOUT_TAX = _phrases("""
    ex(?:cl?|cluding)?\\.? ?(?:vat|tax|gst|btw|moms)
    (?:zzgl|ohne|exkl)\\.? (?:\\d+ ?% )?(?:mwst|ust|moms)
    ht|netto|s[ie][nm] iva|iva esclusa
    br?ez (?:dph|ddv|pdv\\w*|vat)|без ндс|税抜
""")
PRICE = re.compile(
    r"pric|preis|prix|preci|pre[cç]o|prez|prij|pris|cen[ay]|fiyat|цена|価格|价", re.I
)

_NUMBER = r"[ .-]*(?:number|num|no|nr|n[°º]|#|code|id|ref(?:erence)?)"
SKU_LABEL = _any_of(rf"""
    (?:product |item )?sku(?:{_NUMBER})?
    (?:item|article|art|product|stock|catalog(?:ue)?|cat){_NUMBER}
    (?:artikel|art|bestell|best|produkt|vare|tuote)[ .-]*(?:nummer|numero|nr|code|kod[e]?)
    c[oó]d(?:igo|ice|e)?\.?(?: d[eo]l?)? (?:produ(?:c?to|s|it)|arti[cg]\w+|artículo|prodotto)
    k[oó]d(?: produktu| zboží| tovaru)?|indeks|šifra(?: \w+)?
    cikkszám|(?:ürün|stok) kodu|κωδικός(?: \w+)?
    артикул|арт|код(?: товар[ау]| продукта)?|מק["״]?ט
    קוד מוצר|mã sản phẩm|商品(?:番号|コード|编号|編號)|品番|货号
    상품 ?(?:코드|번호)
    (?:ad|advert|listing|web|style){_NUMBER}|anzeigen[ -]?(?:nummer|nr|id)
""")
REFERENCE_LABEL = _any_of(rf"""
    (?:product |our )?r[eé]f(?:[eé]r[eê]n[cz](?:e|ia))?(?:{_NUMBER}| produit)?|c[oó]d(?:igo|ice)?
""")
MODEL_LABEL = _any_of(rf"""
    mpn|(?:item )?(?:model|part|style|mfr|manufacturer part)(?:{_NUMBER})?|id|item
    modell(?:nummer)?|modèle|modell?o|herstellernummer|модель|型番|型号
""")
GTIN_LABEL = r"(?:gtin|ean|upc|isbn|jan)(?:[ -]?(?:8|1[0234]))?(?:[ -]?code)?|barcode|штрих-?код"
BRAND_LABEL = _any_of("""
    brand|manufacturer|marke|hersteller|marque|marca|merk|märke|mærke|marka|producent|značka|výrobce
    бренд|производитель|ブランド|品牌|브랜드
""")
